package dev.millrace;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GraphTest {
  private final Graph graph = new Graph();
  private final Tensor x = graph.placeholder("x", FLOAT32, Shape.of(1, 2));

  private void assertRefused(NodeBuilder description) {
    byte[] before = graph.toGraphDef();
    assertFails(INVALID_ARGUMENT, description::finish);
    assertThat(graph.toGraphDef()).isEqualTo(before);
  }

  @Test
  @DisplayName("GRA-01 a finished node has its attributes and shapes")
  void finishing() {
    GraphNode product =
        graph.newNode("MatMul", "product").input(x).input(x).attr("transpose_a", true).finish();
    assertThat(product.attributes())
        .containsEntry("T", FLOAT32)
        .containsEntry("transpose_b", false);
    assertThat(product.output(0).shape()).isEqualTo(Shape.of(2, 2));
    assertThat(product.inputs()).containsExactly(x, x);
    assertThat(graph.node("x").consumers(0)).containsExactly(product);
    assertThat(graph.nodeOf(product.output(0))).isEqualTo(product);
    GraphNode joined =
        graph.newNode("ConcatV2", "joined").inputList(List.of(x, x, x)).input(tensor(0)).finish();
    assertThat(joined.output(0).shape()).isEqualTo(Shape.of(3, 2));
  }

  @Test
  @DisplayName("GRA-01 threads add nodes while a session runs")
  void concurrentBuilding() {
    try (var session = new Session(graph)) {
      IntStream.range(0, 40)
          .parallel()
          .forEach(i -> {
            Tensor sum =
                graph
                    .newNode("AddV2", "sum" + i)
                    .input(x)
                    .input(tensor((float) i))
                    .finish()
                    .output(0);
            assertThat(session.feed(x, tensor(1f)).fetch(sum).toFloat()).isEqualTo(i + 1f);
          });
    }
    assertThat(graph.nodes()).hasSize(81);
  }

  @Test
  @DisplayName("GRA-02 a failure leaves the name free and uses the description up")
  void failingToFinish() {
    NodeBuilder wrong = graph.newNode("AddV2", "sum").input(x).input(tensor(1));
    assertRefused(wrong);
    assertFails(FAILED_PRECONDITION, wrong::finish);
    assertThat(graph.node("x").consumers(0)).isEmpty();
    NodeBuilder right = graph.newNode("AddV2", "sum").input(x).input(x);
    assertThat(right.finish().name()).isEqualTo("sum");
    assertFails(FAILED_PRECONDITION, right::finish);
  }

  @Test
  @DisplayName("GRA-03 a description that does not fit its op is refused")
  void malformedNodes() {
    assertRefused(graph.newNode("Neg", "x").input(x));
    assertRefused(graph.newNode("NoSuchOp", "n"));
    assertRefused(graph.newNode("Neg", "n").input(x).input(x));
    assertRefused(graph.newNode("LogicalNot", "n").input(x));
    assertRefused(graph.newNode("Neg", "n").input(graph.node("x"), 1));
    assertRefused(graph.newNode("Cast", "n").input(x));
    assertRefused(graph.newNode("ConcatV2", "n").inputList(List.of(x)).input(tensor(0)));
    assertRefused(graph.newNode("Neg", "n").inputList(List.of(x)));
    assertRefused(graph.newNode("Const", "n").attr("value", tensor(1)).attr("dtype", FLOAT32));
  }

  @Test
  @DisplayName("GRA-04 shapes that cannot fit are shown")
  void impossibleShapes() {
    Tensor y = graph.placeholder("y", FLOAT32, Shape.of(3, 4));
    assertFails(INVALID_ARGUMENT, graph.newNode("MatMul", "n").input(x).input(y)::finish)
        .hasMessageContainingAll("[1, 2]", "[3, 4]");
  }

  @Test
  @DisplayName("GRA-05 bad names, foreign inputs and malformed devices are refused")
  void badNames() {
    var other = new Graph();
    assertRefused(graph.newNode("NoOp", "a b"));
    assertRefused(graph.newNode("NoOp", "a:0"));
    assertRefused(graph.newNode("Neg", "n").input(other.placeholder("x", FLOAT32, Shape.scalar())));
    assertRefused(graph.newNode("NoOp", "n").after(other.node("x")));
    assertRefused(graph.newNode("NoOp", "n").device("/what:ever"));
  }

  @Test
  @DisplayName("GRA-06 an asserted shape is merged with what is known")
  void assertedShapes() {
    Tensor y = graph.placeholder("y", FLOAT32, Shape.of(2, -1));
    graph.assertShape(y, Shape.unknown());
    assertThat(y.shape()).isEqualTo(Shape.of(2, -1));
    assertFails(INVALID_ARGUMENT, () -> graph.assertShape(y, Shape.of(3, 1)));
    graph.assertShape(y, Shape.of(-1, 5));
    assertThat(graph.build(() -> y.transpose()).shape()).isEqualTo(Shape.of(5, 2));
  }

  @Test
  @DisplayName("GRA-07 attributes are read by kind, and undeclared ones are exported")
  void attributes() {
    GraphNode a = graph.newNode("NoOp", "a").finish();
    graph
        .newNode("NoOp", "n")
        .attr("note", "kept")
        .colocateWith(graph.node("x"))
        .colocateWith(a)
        .colocateWith(a)
        .finish();
    GraphNode node = Graph.fromGraphDef(graph.toGraphDef()).node("n");
    assertThat(node.attr("note", String.class)).isEqualTo("kept");
    assertThat(node.attrList("_class", String.class)).containsExactly("loc:@a", "loc:@x");
    assertFails(NOT_FOUND, () -> node.attr("absent", Long.class));
    assertFails(INVALID_ARGUMENT, () -> node.attr("note", Long.class));
    assertFails(INVALID_ARGUMENT, () -> node.attrList("_class", Long.class));
  }

  @Test
  @DisplayName("GRA-08 a reference is read by an ordinary input, but not the reverse")
  void references() {
    GraphNode variable =
        graph
            .newNode("VariableV2", "v")
            .attr("dtype", FLOAT32)
            .attr("shape", Shape.scalar())
            .finish();
    graph.newNode("Assign", "init").input(variable, 0).input(tensor(3f)).finish();
    assertThat(variable.isReference(0)).isTrue();
    assertRefused(graph.newNode("Assign", "n").input(x).input(x));
    try (var session = new Session(graph)) {
      session.run("init");
      assertThat(session.fetch(graph.build(() -> variable.output(0).square())).toFloat())
          .isEqualTo(9f);
    }
  }

  @Test
  @DisplayName("GRA-34 a tensor is constant unless it depends on a placeholder or on state")
  void constantEvaluation() {
    Tensor total = graph.build(() -> Tf.range(1000).reduceSum());
    assertThat(graph.constantValue(total).orElseThrow().toInt()).isEqualTo(499_500);
    assertThat(graph.constantValue(graph.build(() -> x.add(1)))).isEmpty();
    GraphNode noise =
        graph
            .newNode("RandomUniform", "noise")
            .input(tensor(new int[] {2}))
            .attr("dtype", FLOAT32)
            .finish();
    assertThat(graph.constantValue(noise.output(0))).isEmpty();
  }

  @Test
  void readsAFileInText(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(folder.resolve("graph.pbtxt"), "node { name: 'idle' op: 'NoOp' }");
    assertThat(Graph.read(file).node("idle").op()).isEqualTo("NoOp");
  }
}
