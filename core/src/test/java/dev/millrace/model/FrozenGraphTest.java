package dev.millrace.model;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.TensorSpec;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrozenGraphTest {
  private final FrozenGraph graph = FrozenGraph.load(Fixtures.path("frozen/graph.pb"));

  @ParameterizedTest
  @ValueSource(strings = {"graph.pb", "graph.pbtxt"})
  void feedsTheNeededPlaceholdersAndIgnoresDevices(String file) {
    ModelFunction y = FrozenGraph.load(Fixtures.path("frozen").resolve(file)).function("y:0");
    assertThat(y.inputs()).containsExactly(new TensorSpec("x", DType.FLOAT32, Shape.of(-1)));
    assertThat(y.call(tensor(new float[] {1, 2})).toFloatArray()).containsExactly(3, 5);
  }

  @Test
  void anyTensorCanBeFed() {
    ModelFunction y = graph.function(List.of("doubled:0", "shift"), List.of("y"));
    assertThat(
            y.call(Map.of("doubled:0", tensor(4f), "shift", tensor(0.5f))).get("y").toFloatArray())
        .containsExactly(4.5f);
  }

  @Test
  void tablesAreFilledOnce() {
    assertThat(graph.function("id").call(tensor("b", "c")).toIntArray()).containsExactly(2, -1);
    assertThat(graph.function("id").call(tensor("a")).toIntArray()).containsExactly(1);
  }

  @Test
  void wrongNamesAndFilesGetAdvice() {
    assertThatThrownBy(() -> graph.function("logits:0"))
        .hasMessageContainingAll("'logits:0'", "'y', 'id'");
    assertThatThrownBy(() -> graph.function(List.of("image"), List.of("y")))
        .hasMessageContainingAll("'image'", "'x', 'key'");
    assertThatThrownBy(() -> FrozenGraph.load(Fixtures.path("dense")))
        .hasMessageContaining("is a SavedModel");
    assertThatThrownBy(() -> SavedModel.load(Fixtures.path("checkpoint")))
        .hasMessageContaining("is a checkpoint");
  }
}
