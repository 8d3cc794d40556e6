package dev.millrace;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class LoopBuilderTest {
  private final Graph graph = new Graph();
  private final Tensor start = graph.placeholder("start", DType.INT32, Shape.scalar());

  private static LoopBuilder whileBelow(int limit, Graph outer, String name, Tensor... initial) {
    LoopBuilder loop = outer.newLoop(name, initial);
    return loop.condition(
        loop.conditionGraph().build(() -> loop.conditionInputs().getFirst().less(limit)));
  }

  private static Tensor plusOne(LoopBuilder loop, int variable) {
    return loop.bodyGraph().build(() -> loop.bodyInputs().get(variable).add(1));
  }

  private int run(Tensor result, int first) {
    try (var session = new Session(graph)) {
      return session.feed(start, tensor(first)).fetch(result).toInt();
    }
  }

  @Test
  @DisplayName("GRA-29 a loop copies its two graphs, and may not run at all")
  void counting() {
    LoopBuilder loop = whileBelow(10, graph, "count", start);
    Tensor last = loop.body(plusOne(loop, 0)).finish().getFirst();
    assertThat(graph.nodes())
        .extracting(GraphNode::name)
        .contains("count/cond/Less", "count/body/AddV2");
    assertThat(run(last, 3)).isEqualTo(10);
    assertThat(run(last, 42)).isEqualTo(42);
  }

  @Test
  @DisplayName("GRA-29 loops nest, and an imported copy is a loop of its own")
  void nesting() {
    LoopBuilder outer = whileBelow(3, graph, "loop", start, tensor(0));
    LoopBuilder inner =
        whileBelow(4, outer.bodyGraph(), "loop", tensor(0), outer.bodyInputs().get(1));
    Tensor visits =
        outer
            .body(
                plusOne(outer, 0), inner.body(plusOne(inner, 0), plusOne(inner, 1)).finish().get(1))
            .finish()
            .get(1);
    assertThat(run(visits, 0)).isEqualTo(12);
    Tensor shifted = graph.build(() -> visits.sub(11));
    Tensor again =
        graph
            .newImport()
            .uniqueNames(true)
            .mapInput("start", shifted)
            .returnTensors(graph.nodeOf(visits).name())
            .add(graph.toGraphDef())
            .tensors()
            .getFirst();
    assertThat(run(again, 0)).isEqualTo(8);
  }

  @Test
  @DisplayName("GRA-30 a malformed or abandoned loop adds no nodes")
  void malformedLoops() {
    LoopBuilder nameless = whileBelow(3, graph, "", start);
    assertFails(INVALID_ARGUMENT, nameless.body(plusOne(nameless, 0))::finish);
    LoopBuilder loop = graph.newLoop("loop", start);
    assertFails(INVALID_ARGUMENT, loop.body(plusOne(loop, 0))::finish);
    assertFails(INVALID_ARGUMENT, loop.condition(loop.conditionInputs().getFirst())::finish);
    assertFails(
        INVALID_ARGUMENT,
        loop.condition(loop.conditionGraph().build(() -> Raw.logicalNot(tensor(true, false))))
            ::finish);
    LoopBuilder tested = whileBelow(3, graph, "loop", start);
    assertFails(INVALID_ARGUMENT, tested::finish);
    assertFails(INVALID_ARGUMENT, tested.body(start)::finish);
    assertFails(
        INVALID_ARGUMENT,
        tested.body(
                tested.bodyGraph().build(() -> tested.bodyInputs().getFirst().cast(DType.FLOAT32)))
            ::finish);
    LoopBuilder foreign = whileBelow(3, graph, "loop", start, loop.bodyInputs().getFirst());
    assertFails(INVALID_ARGUMENT, foreign.body(plusOne(foreign, 0), plusOne(foreign, 1))::finish);
    assertThat(graph.nodes()).hasSize(1);
  }
}
