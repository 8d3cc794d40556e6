package dev.millrace.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionDefinition;
import dev.millrace.graph.FunctionRef;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Graphs;
import dev.millrace.testing.Ops;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

class LoopPassesTest {
  private final Graphs graph = new Graphs();

  /** Repeats {@code h = tanh(h + memory x weights)}. */
  private Output loop(int iterations, HostTensor memory, HostTensor weights) {
    List<HostTensor> start = List.of(HostTensor.scalar(0), Ops.random(1, 4, 6), memory, weights);
    define(
        "test",
        start,
        (in, x) -> List.of(in.op("Less", x.get(0), in.constant(HostTensor.scalar(iterations)))));
    define(
        "step",
        start,
        (in, x) ->
            List.of(
                in.op("AddV2", x.get(0), in.constant(HostTensor.scalar(1))),
                in.op(
                    "Tanh",
                    in.op(
                        "AddV2", x.get(1), in.op("Identity", in.op("MatMul", x.get(2), x.get(3))))),
                x.get(2),
                x.get(3)));
    var attrs =
        Attributes.of("cond", new FunctionRef("test")).with("body", new FunctionRef("step"));
    return graph
        .node("StatelessWhile", attrs, start.stream().map(graph::feed).toArray(Output[]::new))
        .output(1);
  }

  private void define(
      String name, List<HostTensor> like, BiFunction<Graphs, List<Output>, List<Output>> code) {
    var body = new Graphs();
    List<Output> results = code.apply(body, like.stream().map(body::feed).toList());
    graph
        .library()
        .add(
            FunctionDefinition.of(
                name,
                body.computation(results, List.of()),
                results.stream().map(Output::toString).toList()));
  }

  @Test
  void anInvariantProductIsComputedOnce() {
    List<String> ran =
        graph.assertOptimizesFaithfully(1e-5, loop(5, Ops.random(2, 4, 8), Ops.random(3, 8, 6)));
    assertThat(ran).filteredOn(op -> op.contains("MatMul")).hasSize(1);
  }

  @Test
  void aProductThatWouldFailStaysInALoopThatNeverRuns() {
    List<String> ran =
        graph.assertOptimizesFaithfully(0, loop(0, Ops.random(2, 4, 8), Ops.random(3, 7, 6)));
    assertThat(ran).noneMatch(op -> op.contains("MatMul"));
  }

  @Test
  void aValueOfWhichOnlyTheShapeIsReadIsNotComputed() {
    Output x = graph.feed(Ops.random(1, 3, 3));
    assertThat(graph.assertOptimizesFaithfully(0, graph.op("OnesLike", graph.op("MatMul", x, x))))
        .isEmpty();
  }
}
