package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Group;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Positions;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.compiler.batching.Layout.SparseShape;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Values of which each row has its own number, such as the words of a text. They stay in the order
 * of their rows, and may be put back into a dense tensor whose width does not depend on the batch.
 */
final class SparseRules {
  static final String PADS = "pads each row to the longest in the batch";

  private SparseRules() {}

  static void register(Rules rules) {
    rules.add("StringSplit StringSplitV2", SparseRules::split);
    rules.add("SparseCross", SparseRules::cross);
    rules.add("Range", SparseRules::range);
    rules.add("DynamicPartition", SparseRules::partition);
    rules.add("DynamicStitch ParallelDynamicStitch", SparseRules::stitch);
  }

  /** Says that the outputs are a sparse matrix with one row for each row of the batch. */
  private static void setSparse(Step step) {
    Group group = step.group(step.node().output(1), 0);
    step.set(0, new Partition(group, Form.COORDINATES));
    step.refine(1, Shape.ofRank(1));
    step.set(1, Rows.of(group));
    step.set(2, new SparseShape(Refusal.sentence(step.node(), PADS)));
  }

  private static void split(Step step) {
    step.match(step.onlyRows(), Rows.FIRST);
    setSparse(step);
  }

  /** A cross of dense columns has equally many values in each row. */
  private static void cross(Step step) {
    step.require(step.attrs().getInt("N") == 0, PADS);
    step.match(step.commonRows(0, step.inputCount()), Rows.FIRST);
    long[] widths =
        IntStream.range(0, step.inputCount()).mapToLong(i -> step.shape(i).size(1)).toArray();
    long width = Shape.of(widths).elementCount();
    step.require(width > 0, "has columns of unknown width");
    setSparse(step);
    step.set(2, new Sizes(1));
    step.node().output(2).setInferredValue(HostTensor.vector(1L, width));
  }

  /**
   * Applies the rule of a slice that takes the number of rows from a sparse shape, if it is one.
   */
  static boolean slice(Step step) {
    if (!(step.input(0) instanceof SparseShape) || !RaggedRules.isSlice(step, 0, 1, 0)) {
      return false;
    }
    step.set(new Sizes(1));
    step.node().output(0).setInferredValue(HostTensor.scalar(1L));
    return true;
  }

  /** An embedding that is split over several variables uses positions to undo the split. */
  private static void range(Step step) {
    step.require(
        step.input(1) instanceof Sizes
            && step.constant(0).asDouble() == 0
            && step.constant(2).asDouble() == 1,
        Step.USES_COUNT);
    long count = IndexRules.element(step, 1, 0);
    step.require(count >= 0, Step.USES_COUNT);
    String reason = Refusal.sentence(step.node(), Step.USES_POSITION);
    step.set(new Positions(count, null, reason));
  }

  private static void partition(Step step) {
    Rows rows = step.rows(1);
    step.require(step.rank(1) == 1 && rows.outer() == 1, Step.CROSSES_ROWS);
    for (int i = 0; i < step.node().outputs().size(); i++) {
      Group group = step.group(step.node().input(1), i + 1);
      if (step.input(0) instanceof Positions all && all.part() == null) {
        step.match(rows, new Rows(0, 1, all.count()));
        step.set(i, new Positions(all.count(), group, all.reason()));
      } else {
        step.match(rows, step.rows(0));
        step.set(i, Rows.of(group));
      }
    }
  }

  private static void stitch(Step step) {
    int parts = step.inputCount() / 2;
    List<Output> indices = step.node().inputs().subList(0, parts);
    Node partition = Calls.source(indices.getFirst()).node();
    step.require(
        partition.is("DynamicPartition")
            && indices.stream().map(Calls::source).toList().equals(partition.outputs()),
        Step.CROSSES_ROWS);
    for (int i = 0; i < parts; i++) {
      if (!(step.input(i) instanceof Positions positions) || positions.part() == null) {
        throw step.refuse(Step.CROSSES_ROWS);
      }
      step.match(step.rows(parts + i), Rows.of(positions.part()));
      step.set(new Rows(0, 1, positions.count()));
    }
  }
}
