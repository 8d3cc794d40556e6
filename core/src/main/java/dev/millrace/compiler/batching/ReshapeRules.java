package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Extents.Extent;
import dev.millrace.compiler.batching.Extents.Kind;
import dev.millrace.compiler.batching.Layout.Mark;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Ops that read a shape, or give data another one. */
final class ReshapeRules {
  static final String COUNTS = "counts the values of all rows together";

  private static final String MIXES = "moves elements from one row to another";

  private ReshapeRules() {}

  static void register(Rules rules) {
    rules.add("Shape ShapeN", ReshapeRules::shape);
    rules.add("Size", ReshapeRules::size);
    rules.add("Rank", ReshapeRules::rank);
    rules.add("Reshape", ReshapeRules::reshape);
    rules.add(
        "ExpandDims", step -> step.set(step.onlyRows().inserting(step.axis(1, step.rank(0) + 1))));
    rules.add("Squeeze", ReshapeRules::squeeze);
    rules.add("ConjugateTranspose Transpose", ReshapeRules::transpose);
    rules.add("Fill", ReshapeRules::fill);
    rules.add("Tile", ReshapeRules::tile);
    rules.add("BroadcastTo", ReshapeRules::broadcastTo);
  }

  private static void shape(Step step) {
    for (int i = 0; i < step.inputCount(); i++) {
      if (step.input(i) instanceof Rows rows && rows.group() != null) {
        var elements = new Extent[SizeRules.count(step, Shape.of(step.rank(i)))];
        Arrays.fill(elements, Extent.FIXED);
        elements[rows.axis()] = new Extent(Kind.TOTAL, rows.at(0));
        step.set(i, new Extents(List.of(elements), Refusal.sentence(step.node(), COUNTS)));
      } else {
        step.set(i, Sizes.of(dimensions(step, i)));
      }
    }
  }

  private static void size(Step step) {
    if (step.input(0) instanceof Rows rows && rows.group() != null && step.rank(0) == 1) {
      step.set(Extents.of(Kind.TOTAL, rows, Refusal.sentence(step.node(), COUNTS)));
    } else {
      step.set(Sizes.of(dimensions(step, 0) == 0 ? 0 : 1));
    }
  }

  private static void rank(Step step) {
    if (!(step.input(0) instanceof Rows)) {
      long _ = dimensions(step, 0);
    }
    step.set(Mark.SAME);
  }

  /** Returns a bit for each dimension of an input that grows with the number of rows. */
  private static long dimensions(Step step, int input) {
    if (step.input(input).isSame() || step.input(input) instanceof Sizes) {
      return 0;
    }
    step.require(step.rank(input) <= Long.SIZE, "has an input of too high a rank");
    return 1L << step.evenRows(input).axis();
  }

  /** Returns the one element of an input that grows with the number of rows. */
  private static int scaledAxis(Step step, int input) {
    long scaled = step.scaled(input);
    step.require(scaled != 0, Step.FIXES_COUNT);
    step.require(Long.bitCount(scaled) == 1, "uses the number of rows for several dimensions");
    return Long.numberOfTrailingZeros(scaled);
  }

  /**
   * In memory the data is {@code [before, rows, rest]}. The rows stay apart if the axis that grows
   * with them starts within {@code before}, and ends within {@code rest}.
   */
  private static void reshape(Step step) {
    Rows rows = step.rows(0);
    if (rows.group() != null) {
      reshapeValues(step, rows);
      return;
    }
    Shape result = step.node().output(0).shape();
    int axis = step.scaled(1) == 0 ? inferredAxis(step) : scaledAxis(step, 1);
    long before = step.shape(0).slice(0, rows.axis()).elementCount() * rows.outer();
    long kept = result.slice(0, axis).elementCount();
    step.require(before > 0 && kept > 0 && before % kept == 0, MIXES);
    long outer = before / kept;
    long size = result.size(axis);
    step.require(outer == 1 || (size > 0 && size % outer == 0), MIXES);
    step.set(new Rows(axis, outer, size));
  }

  /** Rows of unequal length must keep the first axis to themselves. */
  private static void reshapeValues(Step step, Rows rows) {
    long[] dims = step.partial(1);
    boolean keepsAxis =
        step.input(1).isSame()
            ? dims.length > 0 && dims[0] == -1
            : rows.equals(Extents.rowsOfShape(step.input(1)));
    step.require(rows.axis() == 0 && keepsAxis, MIXES);
    long[] rest = Arrays.copyOfRange(dims, 1, dims.length);
    step.require(
        Arrays.stream(rest).allMatch(size -> size > 0)
            && knownProduct(rest) == step.shape(0).slice(1, step.rank(0)).elementCount(),
        MIXES);
    step.set(rows);
  }

  /** Returns the axis given as -1. One row must fill it evenly, as several together might. */
  private static int inferredAxis(Step step) {
    long[] dims = step.constant(1).toLongs();
    int axis = Arrays.stream(dims).boxed().toList().indexOf(-1L);
    step.require(axis >= 0, Step.FIXES_COUNT);
    long others = knownProduct(dims);
    step.require(
        others > 0 && step.rank(0) > 0 && knownProduct(step.shape(0).toArray()) % others == 0,
        MIXES);
    return axis;
  }

  private static long knownProduct(long[] dims) {
    return Shape.of(Arrays.stream(dims).filter(size -> size >= 0).toArray()).elementCount();
  }

  private static void squeeze(Step step) {
    Rows rows = step.rows(0);
    long[] axes = step.attrs().getLongs("squeeze_dims");
    step.require(axes.length > 0, "drops the first dimension only if there is one row");
    Set<Integer> before = new HashSet<>();
    for (long given : axes) {
      int axis = step.normalized(given, step.rank(0));
      step.require(axis != rows.axis(), Step.FIXES_COUNT);
      if (axis < rows.axis()) {
        before.add(axis);
      }
    }
    step.set(rows.at(rows.axis() - before.size()));
  }

  private static void transpose(Step step) {
    Rows rows = step.onlyRows();
    long[] order = step.constant(1).toLongs();
    for (int i = 0; i < order.length; i++) {
      if (step.normalized(order[i], step.rank(0)) == rows.axis()) {
        step.set(rows.at(i));
      }
    }
  }

  private static void fill(Step step) {
    step.same(1);
    step.set(new Rows(scaledAxis(step, 0), 1, Shape.UNKNOWN));
  }

  private static void tile(Step step) {
    if (step.input(0).isSame()) {
      step.set(new Rows(scaledAxis(step, 1), 1, Shape.UNKNOWN));
      return;
    }
    Rows rows = step.onlyRows();
    step.require(IndexRules.element(step, 1, rows.axis()) == 1, "repeats the rows of the batch");
    step.set(rows);
  }

  private static void broadcastTo(Step step) {
    int axis = scaledAxis(step, 1);
    int source = axis - (step.partial(1).length - step.rank(0));
    if (step.input(0).isSame()) {
      step.require(source < 0 || step.shape(0).size(source) == 1, Step.FIXES_COUNT);
      step.set(new Rows(axis, 1, Shape.UNKNOWN));
      return;
    }
    Rows rows = step.rows(0);
    step.require(rows.axis() == source && IndexRules.isRowCount(step, 1, axis, rows), MIXES);
    step.set(rows.at(axis));
  }
}
