package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Extents.Extent;
import dev.millrace.compiler.batching.Extents.Kind;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Positions;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows the graphs that repeat the position of each row once for each of its values. {@code
 * tf.repeat}, and so each ragged reduction, tiles the positions to the longest row and masks out
 * the excess. A bucketized column has equally many values in each row, and needs no mask.
 */
final class RepeatRules {
  private RepeatRules() {}

  /** Applies the rule of a step of those graphs, if this is one. */
  static boolean apply(Step step) {
    Layout result =
        switch (step.input(0)) {
          case Positions all when all.rows().equals(Rows.FIRST) && all.part() == null ->
              onPositions(step, all);
          case Partition partition -> onPartition(step, partition);
          default -> null;
        };
    if (result != null) {
      step.set(result);
    }
    return result != null;
  }

  private static @Nullable Layout onPositions(Step step, Positions all) {
    return switch (step.node().op()) {
      case "Shape" -> new Sizes(1);
      case "ExpandDims" -> addsColumnAxis(step) ? all : null;
      case "Tile" -> step.rank(0) == 2 && step.partial(1)[0] == 1 ? grid(step) : null;
      default -> null;
    };
  }

  private static boolean addsColumnAxis(Step step) {
    return step.rank(0) == 1 && (step.isConstant(1, 1) || step.isConstant(1, -1));
  }

  private static @Nullable Layout grid(Step step) {
    List<Extent> multiples = Extents.elements(step, 1);
    Rows values = multiples.getLast().values();
    if (!multiples.getFirst().equals(Extent.FIXED)) {
      return null;
    } else if (values != null && multiples.getLast().kind() == Kind.LONGEST) {
      return new Partition(values, Form.GRID);
    }
    long width = step.partial(1)[1];
    return step.input(1).isSame() && width > 0
        ? new Partition(new Rows(0, 1, width), Form.GRID)
        : null;
  }

  private static @Nullable Layout onPartition(Step step, Partition partition) {
    String op = step.node().op();
    boolean isEven = partition.values().group() == null;
    return switch (partition.form()) {
      case LENGTHS -> isEven ? null : onLengths(step, partition);
      case COLUMNS ->
          op.equals("Less") && step.input(1).equals(partition.as(Form.LENGTHS)) && step.rank(1) == 2
              ? partition.as(Form.MASK)
              : null;
      case MASK ->
          switch (op) {
            case "Reshape" -> step.isConstant(1, -1) ? partition : null;
            case "Where" -> step.rank(0) == 1 ? partition.as(Form.CELLS) : null;
            default -> null;
          };
      case CELLS ->
          op.equals("Squeeze")
                  && step.attrs().getLongs("squeeze_dims").length == 1
                  && step.rank(0) == 2
                  && step.attrs().getLongs("squeeze_dims")[0] == 1
              ? partition
              : null;
      case GRID ->
          !isEven
              ? onGrid(step, partition)
              : op.equals("Reshape") && step.isConstant(1, -1)
                  ? partition.as(Form.ROW_NUMBERS)
                  : null;
      default -> null;
    };
  }

  private static @Nullable Layout onLengths(Step step, Partition lengths) {
    return switch (step.node().op()) {
      case "Cast" -> SizeRules.isIndex(step.node().output(0)) ? lengths : null;
      case "ExpandDims" -> addsColumnAxis(step) ? lengths : null;
      case "BroadcastTo" ->
          step.rank(0) == 1 && step.startsWithRowCount(1) && step.partial(1).length == 1
              ? lengths
              : null;
      case "Max" ->
          step.rank(0) == 1 && step.isConstant(1, 0)
              ? Extents.of(
                  Kind.LONGEST, lengths.values(), Refusal.sentence(step.node(), SparseRules.PADS))
              : null;
      default -> null;
    };
  }

  private static @Nullable Layout onGrid(Step step, Partition grid) {
    if (step.node().is("Shape") && step.rank(0) == 2) {
      List<Extent> sizes = List.of(Extent.SCALED, new Extent(Kind.LONGEST, grid.values()));
      return new Extents(sizes, Refusal.sentence(step.node(), SparseRules.PADS));
    } else if (step.node().is("Reshape")) {
      return grid.values().equals(Extents.counted(step.input(1), Kind.GRID_SIZE)) ? grid : null;
    }
    return PickRules.gathersAlongFirstAxis(step)
            && step.input(1).equals(grid.as(Form.CELLS))
            && step.rank(0) == 1
            && step.rank(1) == 1
        ? grid.as(Form.ROW_NUMBERS)
        : null;
  }
}
