package dev.millrace.compiler.batching;

import dev.millrace.compiler.analysis.Inference;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.PartialList;
import dev.millrace.compiler.batching.Layout.RowList;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Computation;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The loop of {@code tf.map_fn}: it counts through the rows, reads each from a list, and writes its
 * result to the same place of another. In between, any op without effects may work on that row.
 */
final class RowLoops {
  private static final String CARRIES = "carries a value from one row to the next";

  private RowLoops() {}

  static boolean isPerRow(Layout layout) {
    return layout instanceof RowList || layout == Mark.ROW_SLOTS;
  }

  static List<Fact> results(Calls loop) {
    Node node = loop.node();
    Computation body = loop.analysis().body(node.attrs().getFunction("body"));
    int count = loop.inputs().size();
    if (body.arguments().size() != count || body.results().size() != count) {
      throw new Refusal(node, "has other inputs than its function");
    }
    List<Fact> arguments = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Fact input = loop.inputs().get(i);
      if (input.layout() instanceof PartialList
          || (input.layout() instanceof Mark mark && !mark.isSame() && !isPerRow(mark))) {
        throw new Refusal(node, "is a loop over the rows inside another");
      } else if (body.passesThrough(i) || fills(body, i, input)) {
        arguments.add(input);
      } else if (input.layout().isSame() && isScalar(node.input(i), 0)) {
        arguments.add(input.with(Mark.POSITION));
      } else {
        throw new Refusal(node, CARRIES);
      }
    }
    if (!loop.call("cond", arguments).stream()
        .allMatch(goesOn -> goesOn.layout() == Mark.IN_RANGE)) {
      throw new Refusal(node, "does not run exactly once for each row");
    }
    List<Fact> results = new ArrayList<>(loop.call("body", arguments));
    for (int i = 0; i < count; i++) {
      if (arguments.get(i).layout() == Mark.POSITION) {
        if (results.get(i).layout() != Mark.NEXT_POSITION) {
          throw new Refusal(node, CARRIES);
        }
        results.set(i, results.get(i).with(new Sizes(1)));
      } else if (results.get(i).layout() instanceof PartialList list) {
        results.set(i, results.get(i).with(new RowList(list.element())));
      }
    }
    return results;
  }

  private static boolean fills(Computation body, int index, Fact input) {
    Node write = Calls.source(body.results().get(index)).node();
    return input.layout() == Mark.ROW_SLOTS
        && write.is("TensorListSetItem")
        && Calls.source(write.input(0)).equals(body.arguments().get(index));
  }

  private static boolean isScalar(Output tensor, long expected) {
    HostTensor value = Inference.knownValue(tensor);
    return value != null
        && value.rank() == 0
        && value.dtype().isInteger()
        && value.asLong() == expected;
  }

  /** Applies the rule of an op that uses the position in such a loop, if this is one. */
  static boolean apply(Step step) {
    if (!step.inputs().contains(Mark.POSITION) && !step.inputs().contains(Mark.IN_RANGE)) {
      return false;
    }
    Layout result =
        switch (step.node().op()) {
          case "Add", "AddV2" ->
              step.input(0) == Mark.POSITION
                      && step.input(1).isSame()
                      && isScalar(step.node().input(1), 1)
                  ? Mark.NEXT_POSITION
                  : null;
          case "Less" ->
              step.input(1) instanceof Sizes && isScalar(step.node().input(1), 1)
                  ? Mark.IN_RANGE
                  : null;
          case "LogicalAnd" -> step.input(0).equals(step.input(1)) ? Mark.IN_RANGE : null;
          case "TensorListGetItem" -> read(step);
          case "TensorListSetItem" ->
              step.input(0) == Mark.ROW_SLOTS
                      && step.input(1) == Mark.POSITION
                      && (step.input(2) == Mark.OWN || step.input(2).isSame())
                  ? new PartialList(step.shape(2))
                  : null;
          default -> null;
        };
    if (result == null) {
      throw step.refuse(Step.USES_POSITION);
    }
    step.set(result);
    return true;
  }

  /**
   * Finds the length of {@code concat([row, padding], 0)[:n]} where the padding alone has n
   * elements. Inference does not, and the rows' results can be stacked only if it is known.
   */
  static void refineCut(Step step) {
    if (!RaggedRules.isSlice(step, 1, 0, 0) || step.shape(2).elementCount() != 1) {
      return;
    }
    Node joined = Calls.source(step.node().input(0)).node();
    HostTensor end = Inference.knownValue(step.node().input(2));
    if (end == null || !joined.is("ConcatV2") || !isScalar(joined.inputs().getLast(), 0)) {
      return;
    }
    long least =
        joined.inputs().subList(0, joined.inputs().size() - 1).stream()
            .mapToLong(part -> part.shape().rank() > 0 ? Math.max(0, part.shape().size(0)) : 0)
            .sum();
    long length = end.toLongs()[0];
    if (length >= 0 && length <= least && step.shape(0).rank() > 0) {
      step.refine(0, step.shape(0).with(0, length));
    }
  }

  private static @Nullable Layout read(Step step) {
    if (!(step.input(0) instanceof RowList list) || !step.input(2).isSame()) {
      return null;
    }
    step.refine(0, list.element());
    return Mark.OWN;
  }
}
