package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Count;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Mixed;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.graph.Attributes;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Ops on the tensors that say which values belong to which row, as ragged tensors derive them. */
final class RaggedRules {
  private RaggedRules() {}

  /** Applies the rule of an op that reads such a tensor, if this is one. */
  static boolean apply(Step step) {
    for (Layout input : step.inputs()) {
      if (input instanceof Partition partition) {
        step.set(result(step, partition));
        return true;
      }
    }
    return false;
  }

  private static Layout result(Step step, Partition partition) {
    Layout result =
        switch (partition.form()) {
          case COORDINATES -> onCoordinates(step, partition);
          case ROW_NUMBERS -> onRowNumbers(step, partition);
          case LENGTHS -> isRunningSum(step) ? partition.as(Form.ENDS) : null;
          case ENDS -> prependsZero(step) ? partition.as(Form.SPLITS) : null;
          case SPLITS -> onSplits(step, partition);
        };
    if (result == null) {
      throw step.refuse(Step.USES_POSITION);
    }
    return result;
  }

  private static @Nullable Layout onCoordinates(Step step, Partition partition) {
    if (step.node().is("StridedSlice")) {
      return isSlice(step, 1, 2, 0, 0) ? partition.as(Form.ROW_NUMBERS) : null;
    } else if (!step.node().is("SparseToDense")) {
      return null;
    }
    step.require(IndexRules.isRowCount(step, 1, 0, Rows.FIRST), SparseRules.PADS);
    if (!step.input(2).isSame() || step.rank(2) != 0) {
      step.match(step.rows(2), Rows.of(partition.group()));
    }
    step.same(3);
    return Rows.FIRST;
  }

  private static @Nullable Layout onRowNumbers(Step step, Partition partition) {
    return switch (step.node().op()) {
      case "Cast" -> SizeRules.isIndex(step.node().output(0)) ? partition : null;
      case "Reshape" -> isConstant(step, 1, -1) ? partition : null;
      case "Size" -> new Count(Refusal.sentence(step.node(), Step.CROSSES_ROWS));
      case "Max" ->
          step.input(1).isSame() && step.node().output(0).shape().rank() == 0
              ? new Mixed(Refusal.sentence(step.node(), Step.CROSSES_ROWS))
              : null;
      case "DenseBincount" ->
          IndexRules.isRowCount(step, 1, 0, Rows.FIRST)
                  && step.isEmpty(2)
                  && !step.attrs().getBoolean("binary_output")
              ? partition.as(Form.LENGTHS)
              : null;
      case "RaggedTensorToTensor" ->
          hasPartitions(step, "FIRST_DIM_SIZE", "VALUE_ROWIDS")
                  && IndexRules.isRowCount(step, 3, 0, Rows.FIRST)
              ? toDense(step, partition)
              : null;
      default -> null;
    };
  }

  private static @Nullable Layout onSplits(Step step, Partition partition) {
    if (step.node().is("RaggedTensorToTensor") && hasPartitions(step, "ROW_SPLITS")) {
      return toDense(step, partition);
    } else if (!step.node().is("RaggedBincount") || !step.isEmpty(3)) {
      return null;
    }
    step.match(step.rows(1), Rows.of(partition.group()));
    step.same(2);
    return Rows.FIRST;
  }

  private static Layout toDense(Step step, Partition partition) {
    long[] shape = step.constant(0).toLongs();
    step.require(shape.length >= 2 && shape[1] >= 0, SparseRules.PADS);
    step.require(shape[0] == -1, Step.FIXES_COUNT);
    step.match(step.rows(1), Rows.of(partition.group()));
    step.same(2);
    return Rows.FIRST;
  }

  private static boolean isRunningSum(Step step) {
    return step.node().is("Cumsum")
        && isConstant(step, 1, 0)
        && !step.attrs().getBoolean("exclusive")
        && !step.attrs().getBoolean("reverse");
  }

  private static boolean prependsZero(Step step) {
    return step.node().is("ConcatV2")
        && step.inputCount() == 3
        && isConstant(step, 0, 0)
        && isConstant(step, 2, 0);
  }

  /** Tells whether a strided slice has these masks and beginnings, and is plain otherwise. */
  static boolean isSlice(Step step, int wholeMask, int shrinkMask, long... begin) {
    Attributes attrs = step.attrs();
    step.same(2);
    return isConstant(step, 1, begin)
        && Arrays.stream(step.constant(3).toLongs()).allMatch(stride -> stride == 1)
        && attrs.getLong("begin_mask") == wholeMask
        && attrs.getLong("end_mask") == wholeMask
        && attrs.getLong("shrink_axis_mask") == shrinkMask
        && attrs.getLong("ellipsis_mask") == 0
        && attrs.getLong("new_axis_mask") == 0;
  }

  private static boolean hasPartitions(Step step, String... types) {
    return step.attrs().getStrings("row_partition_types").equals(List.of(types));
  }

  private static boolean isConstant(Step step, int input, long... values) {
    return Arrays.equals(step.constant(input).toLongs(), values);
  }
}
