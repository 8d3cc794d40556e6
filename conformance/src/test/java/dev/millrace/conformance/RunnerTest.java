package dev.millrace.conformance;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.Graph;
import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RunnerTest {
  private final ObjectNode request = new ObjectMapper().createObjectNode().put("id", "Square/0");

  RunnerTest() {
    var graph = new Graph();
    graph.placeholder("unused", DType.FLOAT32, Shape.scalar());
    graph
        .newNode("Square", "y")
        .input(graph.placeholder("x", DType.FLOAT32, Shape.scalar()))
        .finish();
    request.put("graph", Base64.getEncoder().encodeToString(graph.toGraphDef()));
    request.putArray("fetches").add("y:0");
    ObjectNode feeds = request.putObject("feeds");
    TensorJson.encode(tensor(3f), feeds.putObject("x:0"));
    TensorJson.encode(tensor(1f), feeds.putObject("unused:0"));
  }

  private void assertAnswers(Float... expected) {
    for (boolean eager : List.of(false, true)) {
      Stream<Tensor> tensors =
          Runner.answer(request, eager, null)
              .required("tensors")
              .valueStream()
              .map(TensorJson::decode);
      assertThat(tensors.map(Tensor::toFloat)).containsExactly(expected);
    }
  }

  @Test
  void answersWithTheFetches() {
    assertAnswers(9f);
  }

  @Test
  void givesZerosForASourceThatIsNotConnected() {
    ObjectNode gradient = request.putObject("gradient");
    TensorJson.encode(tensor(2f), gradient.putObject("upstream").putObject("y:0"));
    gradient.putArray("wrt").add("x:0").add("unused:0");
    assertAnswers(12f, 0f);
  }

  @Test
  void withADeviceRefusesAnOpUnderTestThatRanOnTheCpu() {
    for (boolean eager : List.of(false, true)) {
      assertThat(Runner.answer(request.put("op", "Square"), eager, "CPU:0").path("error").asText())
          .isEqualTo("UNIMPLEMENTED");
      assertThat(Runner.answer(request.put("op", "Neg"), eager, "CPU:0").has("tensors")).isTrue();
    }
  }

  @Test
  void answersWithTheCodeOfAnError() {
    request.putObject("feeds");
    for (boolean eager : List.of(false, true)) {
      assertThat(Runner.answer(request, eager, null).required("error").asText())
          .isEqualTo("INVALID_ARGUMENT");
    }
  }
}
