package dev.millrace.compiler.batching;

import dev.millrace.types.Shape;

/**
 * How a tensor in a call with many rows follows from that tensor in the calls with one row each.
 * Inferred shapes and values are always those of a call with one row.
 */
sealed interface Layout {
  /** Tells whether the tensor is the same whatever the rows are, and however many. */
  default boolean isSame() {
    return this == Mark.SAME
        || this == Mark.SCALAR_TABLE
        || (this instanceof EmptyList list && list.scaled() == 0);
  }

  /** The layouts that need no details. */
  enum Mark implements Layout {
    /** Depends neither on the rows nor on their number. */
    SAME,
    /** The handle of a lookup table from scalars to scalars. */
    SCALAR_TABLE,
    /** In a loop over the rows: depends on the current row alone. */
    OWN,
    /** In a loop over the rows: the index of the current row. */
    POSITION,
    /** In a loop over the rows: the index of the next row. */
    NEXT_POSITION,
    /** In a loop over the rows: whether the current row exists. */
    IN_RANGE,
    /** A list with an empty place for each row. */
    ROW_SLOTS
  }

  /**
   * The rows lie along one axis, which is folded from {@code [outer, rows, size / outer]}.
   *
   * @param size the length of that axis for one row, or -1 if it is not known
   */
  record Rows(int axis, long outer, long size) implements Layout {
    /** The layout of the arguments, which the results must have too. */
    static final Rows FIRST = new Rows(0, 1, 1);

    Rows at(int newAxis) {
      return new Rows(newAxis, outer, size);
    }

    /** Returns the layout after a new axis is put at this position. */
    Rows inserting(int position) {
      return position <= axis ? at(axis + 1) : this;
    }

    /** Returns the layout after another axis is taken away. */
    Rows removing(int position) {
      return position < axis ? at(axis - 1) : this;
    }
  }

  /**
   * At most 64 integers, some of which are multiplied by the number of rows. Those are never
   * negative.
   *
   * @param scaled has a bit for each such element
   */
  record Sizes(long scaled) implements Layout {
    static Layout of(long scaled) {
      return scaled == 0 ? Mark.SAME : new Sizes(scaled);
    }
  }

  /**
   * The least or the greatest of the values that each row gives alone. For booleans, the least is
   * true if all are, which is the one thing that an assertion may ask of a batch.
   */
  record Extreme(boolean isLeast, String reason) implements Layout {}

  /** A scalar that mixes the rows, but whose computation cannot fail. */
  record Mixed(String reason) implements Layout {}

  /** Nothing is known, so the tensor must not be used. */
  record Unproven(String reason) implements Layout {}

  /**
   * A list to which nothing has been written.
   *
   * @param element the declared shape of its elements
   * @param scaled has a bit for each of those dimensions that is multiplied by the number of rows
   */
  record EmptyList(Shape element, long scaled) implements Layout {}

  /** A list of the same length in every call, each of whose elements holds all rows. */
  record ListOf(Rows rows, Shape element) implements Layout {}

  /** A list with one element for each row. */
  record RowList(Shape element) implements Layout {}
}
