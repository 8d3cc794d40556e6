package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Extents.Kind;
import dev.millrace.compiler.batching.Layout.Extreme;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Mixed;
import dev.millrace.compiler.batching.Layout.Offsets;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Picks;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Ops on the tensors that say which values belong to which row, as ragged tensors derive them. */
final class RaggedRules {
  private RaggedRules() {}

  static void register(Rules rules) {
    rules.add("RaggedTensorToTensor", RaggedRules::toDense);
    rules.add("RaggedBincount", RaggedRules::bincount);
    rules.add("RaggedRange", RaggedRules::range);
    rules.add("StringNGrams", RaggedRules::ngrams);
    rules.add("UnicodeDecode", RaggedRules::decode);
  }

  /** Says that two outputs are a vector of values, and the splits that divide it into the rows. */
  static void setRagged(Step step, int values, int splits) {
    step.refine(values, Shape.ofRank(1));
    step.set(values, step.newValues(values));
    step.set(splits, new Partition(step.newValues(values), Form.SPLITS));
  }

  private static void decode(Step step) {
    step.match(step.rows(0), Rows.FIRST);
    step.require(step.rank(0) == 1, Step.NO_RULE);
    setRagged(step, 1, 0);
  }

  private static void ngrams(Step step) {
    step.match(step.rows(0), step.partition(1, Form.SPLITS));
    setRagged(step, 0, 1);
  }

  private static void toDense(Step step) {
    List<String> types = step.attrs().getStrings("row_partition_types");
    boolean hasNumbers = types.equals(List.of("FIRST_DIM_SIZE", "VALUE_ROWIDS"));
    step.require(hasNumbers || types.equals(List.of("ROW_SPLITS")), Step.NO_RULE);
    step.match(
        step.rows(1),
        hasNumbers ? step.partition(4, Form.ROW_NUMBERS) : step.partition(3, Form.SPLITS));
    step.require(!hasNumbers || IndexRules.isRowCount(step, 3, 0, Rows.FIRST), Step.FIXES_COUNT);
    step.same(2);
    long[] shape = step.constant(0).toLongs();
    step.require(shape.length > 0 && shape[0] == -1, Step.FIXES_COUNT);
    step.set(shape.length > 1 && shape[1] >= 0 ? Rows.FIRST : PaddingRules.paddedWith(step, 2));
  }

  private static void bincount(Step step) {
    Rows values = step.partition(0, Form.SPLITS);
    step.match(values, step.rows(1));
    step.same(2);
    if (!step.isEmpty(3)) {
      step.match(values, step.rows(3));
    }
    step.set(Rows.FIRST);
  }

  /** A slice of each row lists the indices between two bounds that lie within that row. */
  private static void range(Step step) {
    Offsets from = offsets(step.input(0));
    Offsets to = offsets(step.input(1));
    if (from == null || to == null) {
      throw step.refuse(Step.NO_RULE);
    }
    step.match(from.values(), to.values());
    step.require(
        from.notBeforeStart() && to.notAfterEnd() && step.isConstant(2, 1), Step.CROSSES_ROWS);
    setRagged(step, 1, 0);
    String reason = Refusal.sentence(step.node(), Step.USES_POSITION);
    step.set(1, new Picks(from.values(), step.newValues(1), reason));
  }

  /** Applies the rule of an op that turns one form of a partition into another, if this is one. */
  static boolean apply(Step step) {
    Layout result = step.inputCount() == 2 ? onBounds(step) : null;
    if (result == null && step.input(0) instanceof Partition partition) {
      result = convert(step, partition);
    } else if (result == null && prependsZero(step)) {
      result = new Partition(step.partition(1, Form.ENDS), Form.SPLITS);
    }
    if (result != null) {
      step.set(result);
    }
    return result != null;
  }

  private static @Nullable Layout convert(Step step, Partition partition) {
    Node node = step.node();
    if (node.is("Cast")) {
      return SizeRules.isIndex(node.output(0)) ? partition : null;
    } else if (node.is("Equal") && step.input(1).equals(partition) && step.is(0, Form.SPLITS)) {
      return new Extreme(true, Refusal.sentence(node, Step.USES_POSITION));
    }
    return switch (partition.form()) {
      case COORDINATES -> isFirstColumn(step) ? partition.as(Form.ROW_NUMBERS) : null;
      case TRANSPOSED ->
          node.is("Transpose") && step.isConstant(1, 1, 0) ? partition.as(Form.COORDINATES) : null;
      case ROW_NUMBERS -> onRowNumbers(step, partition);
      case LENGTHS -> isRunningSum(step) ? partition.as(Form.ENDS) : null;
      case SPLITS -> onSplits(step, partition);
      default -> null;
    };
  }

  private static @Nullable Layout onRowNumbers(Step step, Partition partition) {
    String reason = Refusal.sentence(step.node(), Step.CROSSES_ROWS);
    return switch (step.node().op()) {
      case "Reshape" -> step.isConstant(1, -1) ? partition : null;
      case "Shape" ->
          partition.values().group() == null
              ? new Sizes(1)
              : Extents.of(Kind.TOTAL, partition.values(), reason);
      case "Max" ->
          step.input(1).isSame() && step.node().output(0).shape().rank() == 0
              ? new Mixed(reason)
              : null;
      case "Bincount", "DenseBincount" ->
          IndexRules.isRowCount(step, 1, 0, Rows.FIRST)
                  && step.isEmpty(2)
                  && SizeRules.isIndex(step.node().output(0))
                  && !(step.attrs().has("binary_output")
                      && step.attrs().getBoolean("binary_output"))
              ? partition.as(Form.LENGTHS)
              : null;
      case "Pack" -> pairWithColumns(step, partition);
      default -> null;
    };
  }

  private static @Nullable Layout pairWithColumns(Step step, Partition numbers) {
    if (step.inputCount() != 2 || numbers.values().group() != null) {
      return null;
    }
    step.match(numbers.values(), step.rows(1));
    boolean isFirst = step.normalized(step.attrs().getLong("axis"), 2) == 0;
    return numbers.as(isFirst ? Form.TRANSPOSED : Form.COORDINATES);
  }

  private static @Nullable Layout onSplits(Step step, Partition splits) {
    if (step.node().is("Shape")) {
      return Extents.of(Kind.SPLIT_COUNT, null, Refusal.sentence(step.node(), Step.USES_COUNT));
    } else if (isSlice(step, 0, 1, 0) && step.isConstant(1, 1)) {
      return splits.as(Form.ENDS);
    }
    return isSlice(step, 1, 0, 0) && step.isConstant(2, -1) ? splits.as(Form.STARTS) : null;
  }

  private static @Nullable Offsets offsets(Layout layout) {
    return switch (layout) {
      case Offsets offsets -> offsets;
      case Partition(Rows values, Form form) when form == Form.STARTS || form == Form.ENDS ->
          new Offsets(values, true, true);
      default -> null;
    };
  }

  /** Follows the arithmetic of {@code ragged[:, start:stop]}, and that of the rows' lengths. */
  private static @Nullable Layout onBounds(Step step) {
    Offsets a = offsets(step.input(0));
    Offsets b = offsets(step.input(1));
    if (a == null || (b != null && !a.values().equals(b.values()))) {
      return null;
    } else if (b == null) {
      return step.node().is("AddV2") || step.node().is("Add") ? shifted(step, a) : null;
    }
    boolean notBefore = a.notBeforeStart() && b.notBeforeStart();
    boolean notAfter = a.notAfterEnd() && b.notAfterEnd();
    return switch (step.node().op()) {
      case "Minimum" -> new Offsets(a.values(), notBefore, a.notAfterEnd() || b.notAfterEnd());
      case "Maximum" -> new Offsets(a.values(), a.notBeforeStart() || b.notBeforeStart(), notAfter);
      case "Sub" ->
          step.is(0, Form.ENDS) && step.is(1, Form.STARTS)
              ? new Partition(a.values(), Form.LENGTHS)
              : null;
      default -> null;
    };
  }

  /** A distance that is too long could overflow for a late row, and not for the first. */
  private static @Nullable Layout shifted(Step step, Offsets bound) {
    long[] by = step.constant(1).toLongs();
    long longest = step.node().output(0).dtype() == DType.INT64 ? 1L << 62 : 0;
    if (step.rank(1) != 0 || by[0] > longest || by[0] < Integer.MIN_VALUE) {
      return null;
    }
    return new Offsets(
        bound.values(), bound.notBeforeStart() && by[0] >= 0, bound.notAfterEnd() && by[0] <= 0);
  }

  private static boolean isRunningSum(Step step) {
    return step.node().is("Cumsum")
        && step.rank(0) == 1
        && step.isConstant(1, 0)
        && !step.attrs().getBoolean("exclusive")
        && !step.attrs().getBoolean("reverse");
  }

  private static boolean prependsZero(Step step) {
    return step.node().is("ConcatV2")
        && step.inputCount() == 3
        && step.is(1, Form.ENDS)
        && step.isConstant(0, 0)
        && step.isConstant(2, 0);
  }

  private static boolean isFirstColumn(Step step) {
    return isSlice(step, 1, 1, 2) && step.isConstant(1, 0, 0);
  }

  /** Tells whether the op is a strided slice with these masks, and is plain otherwise. */
  static boolean isSlice(Step step, int beginMask, int endMask, int shrinkMask) {
    Attributes attrs = step.attrs();
    return step.node().is("StridedSlice")
        && step.input(1).isSame()
        && step.input(2).isSame()
        && (step.isConstant(3, 1) || step.isConstant(3, 1, 1))
        && attrs.getLong("begin_mask") == beginMask
        && attrs.getLong("end_mask") == endMask
        && attrs.getLong("shrink_axis_mask") == shrinkMask
        && attrs.getLong("ellipsis_mask") == 0
        && attrs.getLong("new_axis_mask") == 0;
  }
}
