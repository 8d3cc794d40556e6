package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Extents.Extent;
import dev.millrace.compiler.batching.Extents.Kind;
import dev.millrace.compiler.batching.Layout.Form;
import dev.millrace.compiler.batching.Layout.Mixed;
import dev.millrace.compiler.batching.Layout.Partition;
import dev.millrace.compiler.batching.Layout.Positions;
import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.compiler.batching.Layout.Sizes;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * At most 64 integers, like {@link Sizes}, of which some also depend on how many values each row
 * has. The shape of a sparse tensor is one.
 */
record Extents(List<Extent> elements, String reason) implements Layout {
  /** What one of the integers is. */
  enum Kind {
    /** The same in every call. */
    FIXED,
    /** A multiple of the number of rows. */
    SCALED,
    /** The number of rows plus one. */
    SPLIT_COUNT,
    /** The number of values in all rows. */
    TOTAL,
    /** The width of a sparse matrix, which is just enough for its longest row. */
    WIDTH,
    /** The greatest number of values in a row. */
    LONGEST,
    /** That, times the number of rows. */
    GRID_SIZE
  }

  /** One integer, with the values that it counts if its kind has any. */
  record Extent(Kind kind, @Nullable Rows values) {
    static final Extent FIXED = new Extent(Kind.FIXED, null);
    static final Extent SCALED = new Extent(Kind.SCALED, null);
  }

  /** Returns the simplest layout that has these elements. */
  static Layout of(List<Extent> elements, String reason) {
    long scaled = 0;
    for (int i = 0; i < elements.size(); i++) {
      if (elements.get(i).kind == Kind.SCALED) {
        scaled |= 1L << i;
      } else if (elements.get(i).kind != Kind.FIXED) {
        return new Extents(elements, reason);
      }
    }
    return Sizes.of(scaled);
  }

  static Layout of(Kind kind, @Nullable Rows values, String reason) {
    return new Extents(List.of(new Extent(kind, values)), reason);
  }

  static boolean canDescribe(Layout layout) {
    return layout.isSame() || layout instanceof Sizes || layout instanceof Extents;
  }

  /** Returns the elements of an input that is made of sizes. */
  static List<Extent> elements(Step step, int input) {
    if (step.input(input) instanceof Extents extents) {
      return extents.elements;
    }
    long scaled = step.scaled(input);
    return IntStream.range(0, SizeRules.count(step, step.shape(input)))
        .mapToObj(i -> (scaled >>> i & 1) == 0 ? Extent.FIXED : Extent.SCALED)
        .toList();
  }

  /** Returns the values that a single integer of this kind counts, or null if it is no such. */
  static @Nullable Rows counted(Layout layout, Kind kind) {
    return layout instanceof Extents(List<Extent> all, _)
            && all.size() == 1
            && all.getFirst().kind == kind
        ? all.getFirst().values
        : null;
  }

  /** Applies the rule of an op that computes with such integers alone, if this is one. */
  static boolean apply(Step step) {
    if (!step.inputs().stream().allMatch(Extents::canDescribe)
        || step.inputs().stream().noneMatch(input -> input instanceof Extents)) {
      return false;
    }
    if (SizeRules.moveElements(step)) {
      return true;
    }
    Layout first = step.input(0);
    Layout result =
        switch (step.node().op()) {
          case "Cast" -> SizeRules.isIndex(step.node().output(0)) ? first : null;
          case "Fill" -> fill(step);
          case "Range" -> range(step);
          case "Prod" -> product(step);
          case "Maximum" ->
              step.isConstant(0, 0) && counted(step.input(1), Kind.LONGEST) != null
                  ? step.input(1)
                  : null;
          case "Sub" ->
              step.isConstant(1, 1)
                      && elements(step, 0).equals(List.of(new Extent(Kind.SPLIT_COUNT, null)))
                  ? new Sizes(1)
                  : null;
          default -> null;
        };
    if (result != null) {
      step.set(result);
    }
    return result != null;
  }

  /** Returns the rows of a tensor of this shape, if only its first size depends on the batch. */
  static @Nullable Rows rowsOfShape(Layout shape) {
    return shape instanceof Extents(List<Extent> all, _)
            && all.getFirst().kind == Kind.TOTAL
            && all.stream().skip(1).allMatch(Extent.FIXED::equals)
        ? all.getFirst().values
        : null;
  }

  private static @Nullable Layout fill(Step step) {
    return step.input(1).isSame() ? rowsOfShape(step.input(0)) : null;
  }

  private static @Nullable Layout range(Step step) {
    if (!step.isConstant(0, 0) || !step.isConstant(2, 1)) {
      return null;
    }
    Rows all = counted(step.input(1), Kind.TOTAL);
    if (all != null) {
      return new Positions(all, null, Refusal.sentence(step.node(), Step.USES_POSITION));
    }
    Rows longest = counted(step.input(1), Kind.LONGEST);
    return longest == null ? null : new Partition(longest, Form.COLUMNS);
  }

  private static @Nullable Layout product(Step step) {
    if (!(step.input(0) instanceof Extents(List<Extent> all, String why))
        || !step.isConstant(1, 0)
        || step.rank(0) != 1) {
      return null;
    } else if (all.size() == 1) {
      return step.input(0);
    }
    return all.size() == 2 && step.startsWithRowCount(0) && all.getLast().kind == Kind.LONGEST
        ? of(Kind.GRID_SIZE, all.getLast().values, why)
        : step.node().output(0).shape().rank() == 0 ? new Mixed(why) : null;
  }
}
