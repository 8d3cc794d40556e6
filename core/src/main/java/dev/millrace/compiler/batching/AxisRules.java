package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Rows;
import java.util.Arrays;

/** Ops that work along some axes, none of which may be that of the rows. */
final class AxisRules {
  private AxisRules() {}

  static void register(Rules rules) {
    rules.add("All Any EuclideanNorm Max Mean Min Prod ReduceJoin Sum", AxisRules::reduce);
    rules.add("ArgMax ArgMin", AxisRules::argExtreme);
    rules.add("Cumprod Cumsum CumulativeLogsumexp ReverseV2", step -> along(step, 1));
    rules.add("Roll", step -> along(step, 2));
    rules.add(
        "FFT IFFT IRFFT LogSoftmax NthElement RFFT Softmax TopK TopKV2", step -> inner(step, 1));
    rules.add(
        """
        Cholesky FFT2D IFFT2D IRFFT2D MatrixBandPart MatrixDeterminant MatrixDiagPart
        MatrixDiagPartV2 MatrixDiagPartV3 MatrixInverse RFFT2D
        """,
        step -> inner(step, 2));
    rules.add("Concat", step -> concat(step, 0, 1));
    rules.add("ConcatV2", step -> concat(step, step.inputCount() - 1, 0));
    rules.add("Pack", AxisRules::pack);
    rules.add("Unpack", AxisRules::unpack);
    rules.add("Split", AxisRules::split);
    rules.add("SplitV", step -> along(step, 2));
    rules.add("MirrorPad Pad PadV2", AxisRules::pad);
    rules.add("ReverseSequence", AxisRules::reverseSequence);
    rules.add("OneHot", AxisRules::oneHot);
    rules.add("DenseBincount", AxisRules::bincount);
    rules.add("LowerBound UpperBound", AxisRules::searchSorted);
  }

  private static void reduce(Step step) {
    Rows rows = step.onlyRows();
    long[] axes = step.constant(1).toLongs();
    int[] reduced =
        Arrays.stream(axes).mapToInt(a -> step.normalized(a, step.rank(0))).distinct().toArray();
    // Without axes, this op joins all strings into one.
    step.require(axes.length > 0 || !step.node().is("ReduceJoin"), Step.CROSSES_ROWS);
    if (Arrays.stream(reduced).anyMatch(axis -> axis == rows.axis())) {
      step.set(CheckRules.acrossRows(step));
    } else if (step.attrs().getBoolean("keep_dims")) {
      step.set(rows);
    } else {
      long before = Arrays.stream(reduced).filter(axis -> axis < rows.axis()).count();
      step.set(rows.at(rows.axis() - (int) before));
    }
  }

  private static void argExtreme(Step step) {
    Rows rows = step.onlyRows();
    int axis = step.axis(1, step.rank(0));
    step.avoid(rows, axis);
    step.set(rows.removing(axis));
  }

  /** The op keeps the rank of its first input, and works along the axes that another names. */
  private static void along(Step step, int axesInput) {
    Rows rows = step.onlyRows();
    for (long axis : step.constant(axesInput).toLongs()) {
      step.avoid(rows, step.normalized(axis, step.rank(0)));
    }
    step.set(rows);
  }

  /** The op works on the last axes of its first input. */
  static void inner(Step step, int axes) {
    Rows rows = step.onlyRows();
    step.require(rows.axis() < step.rank(0) - axes, Step.CROSSES_ROWS);
    step.set(rows);
  }

  private static void concat(Step step, int axisInput, int first) {
    Rows rows = step.commonRows(first, first + step.inputCount() - 1);
    step.avoid(rows, step.axis(axisInput, step.rank(first)));
    step.set(rows);
  }

  private static void pack(Step step) {
    Rows rows = step.commonRows(0, step.inputCount());
    step.set(rows.inserting(step.normalized(step.attrs().getLong("axis"), step.rank(0) + 1)));
  }

  private static void unpack(Step step) {
    Rows rows = step.rows(0);
    int axis = step.normalized(step.attrs().getLong("axis"), step.rank(0));
    step.avoid(rows, axis);
    step.set(rows.removing(axis));
  }

  private static void split(Step step) {
    Rows rows = step.rows(1);
    step.avoid(rows, step.axis(0, step.rank(1)));
    step.set(rows);
  }

  private static void pad(Step step) {
    Rows rows = step.onlyRows();
    long[] pads = step.partial(1);
    int at = 2 * rows.axis();
    step.require(at + 1 < pads.length && pads[at] == 0 && pads[at + 1] == 0, "adds rows");
    step.set(rows);
  }

  private static void reverseSequence(Step step) {
    Rows rows = step.rows(0);
    step.avoid(rows, step.normalized(step.attrs().getLong("seq_dim"), step.rank(0)));
    step.match(rows, step.rows(1).at(step.attrs().getInt("batch_dim")));
    step.set(rows);
  }

  private static void oneHot(Step step) {
    int axis = step.normalized(step.attrs().getLong("axis"), step.rank(0) + 1);
    step.set(step.onlyRows().inserting(axis));
  }

  private static void bincount(Step step) {
    Rows rows = step.rows(0);
    step.require(step.rank(0) == 2 && rows.axis() == 0, Step.CROSSES_ROWS);
    step.same(1);
    if (!step.isEmpty(2)) {
      step.match(rows, step.rows(2));
    }
    step.set(rows);
  }

  private static void searchSorted(Step step) {
    boolean isShared = step.input(0).isSame();
    Rows rows = isShared ? step.rows(1) : step.commonRows(0, 2);
    step.avoid(rows, isShared ? 0 : 1);
    step.set(rows);
  }
}
