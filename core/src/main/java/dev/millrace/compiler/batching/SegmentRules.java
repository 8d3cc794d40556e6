package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Picks;
import dev.millrace.compiler.batching.Layout.Rows;

/** Reductions of each row's values, which are told the position of the row of each value. */
final class SegmentRules {
  private SegmentRules() {}

  static void register(Rules rules) {
    rules.add(
        """
        SegmentMax SegmentMaxV2 SegmentMean SegmentMin SegmentMinV2 SegmentProd SegmentProdV2
        SegmentSum SegmentSumV2 UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin
        UnsortedSegmentProd UnsortedSegmentSum
        """,
        step -> reduce(step, step.rows(0), 1));
    rules.add(
        """
        SparseSegmentMean SparseSegmentMeanWithNumSegments SparseSegmentSqrtN
        SparseSegmentSqrtNWithNumSegments SparseSegmentSum SparseSegmentSumWithNumSegments
        """,
        step -> reduce(step, gathered(step), 2));
  }

  /** Returns the layout of the elements of the first input that the second one names. */
  private static Rows gathered(Step step) {
    if (step.input(1) instanceof Picks picks) {
      step.match(picks.from(), step.rows(0));
      return picks.to();
    }
    step.same(0);
    return step.rows(1);
  }

  /** Unless it is given the number of segments, the op stops at the last row that has a value. */
  private static void reduce(Step step, Rows values, int segments) {
    step.match(values, step.partition(segments, Form.ROW_NUMBERS));
    if (step.inputCount() > segments + 1) {
      step.require(IndexRules.isRowCount(step, segments + 1, 0, Rows.FIRST), Step.FIXES_COUNT);
    } else {
      step.require(values.hasNoEmptyRow(), "drops rows without values if they end the batch");
    }
    step.refine(0, step.shape(0).with(0, 1));
    step.set(Rows.FIRST);
  }
}
