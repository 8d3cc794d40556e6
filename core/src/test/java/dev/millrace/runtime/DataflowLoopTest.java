package dev.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Graphs;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import org.junit.jupiter.api.Test;

class DataflowLoopTest {
  private final Graphs graph = new Graphs();

  /** Builds a loop over a counter and a total, with Enter, Merge, Switch and Exit. */
  private Output sumLoop(
      String frame, Output start, Output zero, Output limit, BinaryOperator<Output> step) {
    Output bound = enter(frame, limit, true);
    Node counter = merge(enter(frame, zero, false));
    Node total = merge(enter(frame, start, false));
    Output goOn = graph.op("LoopCond", graph.op("Less", counter.output(0), bound));
    Output index =
        graph.op(
            "Identity", graph.node("Switch", Attributes.NONE, counter.output(0), goOn).output(1));
    Node totals = graph.node("Switch", Attributes.NONE, total.output(0), goOn);
    counter.setInput(
        1, graph.op("NextIteration", graph.op("AddV2", index, constantAfter(index, 1))));
    total.setInput(1, graph.op("NextIteration", step.apply(index, totals.output(1))));
    return graph.op("Exit", totals.output(0));
  }

  private Output constantAfter(Output pivot, int value) {
    Output constant = graph.constant(HostTensor.scalar(value));
    constant.node().addControl(pivot.node());
    return constant;
  }

  private Output enter(String frame, Output value, boolean isConstant) {
    return graph.op(
        "Enter", Attributes.of("frame_name", frame).with("is_constant", isConstant), value);
  }

  private Node merge(Output first) {
    return graph.node("Merge", Attributes.NONE, first, first);
  }

  private Output sumBelow(Output start, Output limit) {
    return sumLoop(
        "loop",
        start,
        graph.constant(HostTensor.scalar(0)),
        limit,
        (index, total) -> graph.op("AddV2", total, index));
  }

  @Test
  void aLoopWhoseConditionIsFalseReturnsItsInitialValues() {
    Output sum = sumBelow(graph.feed(HostTensor.scalar(7)), graph.feed(HostTensor.scalar(0)));
    assertThat(graph.run(sum)[0].asInt()).isEqualTo(7);
  }

  @Test
  void twoLoopsWithOneFrameNameRunOneAfterTheOther() {
    Output first = sumBelow(graph.feed(HostTensor.scalar(0)), graph.feed(HostTensor.scalar(5)));
    assertThat(graph.run(sumBelow(first, first))[0].asInt()).isEqualTo(10 + 45);
  }

  @Test
  void loopsNestAndReuseTheirBuffers() {
    Output sum =
        sumLoop(
            "outer",
            graph.feed(HostTensor.vector(new int[1000])),
            graph.constant(HostTensor.scalar(0)),
            graph.feed(HostTensor.scalar(6)),
            (i, outer) ->
                sumLoop(
                    "inner",
                    outer,
                    constantAfter(i, 0),
                    i,
                    (j, inner) -> graph.op("AddV2", inner, j)));
    assertThat(graph.run(sum)[0].ints()).hasSize(1000).containsOnly(1 + 3 + 6 + 10);
  }

  @Test
  void aLoopOnTheBranchNotTakenIsDead() {
    Node branch =
        graph.node(
            "Switch",
            Attributes.NONE,
            graph.feed(HostTensor.scalar(4)),
            graph.feed(HostTensor.scalar(false)));
    Output taken = graph.op("Identity", branch.output(1));
    Output sum =
        sumLoop(
            "loop",
            taken,
            constantAfter(taken, 0),
            taken,
            (i, total) -> graph.op("AddV2", total, i));
    Node either = graph.node("Merge", Attributes.NONE, sum, branch.output(0));
    assertThat(graph.run(either.output(0), either.output(1)))
        .extracting(HostTensor::asInt)
        .containsExactly(4, 1);
    assertThatThrownBy(() -> graph.run(sum)).hasMessageContaining("branch that was not taken");
  }

  @Test
  void aValueFromAnotherFrameIsRefused() {
    Output zero = graph.constant(HostTensor.scalar(0));
    Output sum =
        sumLoop(
            "loop",
            zero,
            zero,
            graph.feed(HostTensor.scalar(2)),
            (_, total) -> graph.op("AddV2", total, enter("other", zero, true)));
    assertThatThrownBy(() -> graph.run(sum)).hasMessageContaining("enters frame 'other'");
  }

  @Test
  void aTensorInsideALoopCannotBeFetched() {
    List<Output> inside = new ArrayList<>();
    Output zero = graph.constant(HostTensor.scalar(0));
    sumLoop(
        "loop",
        zero,
        zero,
        graph.feed(HostTensor.scalar(2)),
        (i, total) -> {
          inside.add(i);
          return total;
        });
    assertThatThrownBy(() -> graph.run(inside.getFirst()))
        .hasMessageContaining("inside a loop cannot be fed or fetched");
  }
}
