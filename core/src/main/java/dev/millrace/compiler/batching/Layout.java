package dev.millrace.compiler.batching;

import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.types.Shape;
import org.jspecify.annotations.Nullable;

/**
 * How a tensor in a call with many rows follows from that tensor in the calls with one row each.
 * Inferred shapes and values are always those of a call with one row.
 */
sealed interface Layout
    permits Extents,
        Layout.ArrayHandle,
        Layout.Count,
        Layout.EmptyList,
        Layout.Extreme,
        Layout.Found,
        Layout.ListOf,
        Layout.Mark,
        Layout.Mixed,
        Layout.Offsets,
        Layout.Padded,
        Layout.PartialList,
        Layout.Partition,
        Layout.Picks,
        Layout.Positions,
        Layout.RowList,
        Layout.Rows,
        Layout.Sizes,
        Layout.Unproven {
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
   * @param group not null if that length differs from row to row
   */
  record Rows(int axis, long outer, long size, @Nullable Group group) implements Layout {
    /** The layout of the arguments, which the results must have too. */
    static final Rows FIRST = new Rows(0, 1, 1);

    Rows(int axis, long outer, long size) {
      this(axis, outer, size, null);
    }

    static Rows of(Group group) {
      return new Rows(0, 1, Shape.UNKNOWN, group);
    }

    /** Tells whether each row has at least one place along the axis. */
    boolean hasNoEmptyRow() {
      return group == null ? size > 0 : group.isFull;
    }

    Rows at(int newAxis) {
      return new Rows(newAxis, outer, size, group);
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

  /** In a loop over the rows: a list that has its elements up to the current row. */
  record PartialList(Shape element) implements Layout {}

  /**
   * Names a count that each row has, such as that of its words, by the tensor that decided it.
   *
   * @param visit differs each time that the tensor's graph is walked, as its value then may
   * @param isFull whether a count of 0 has been raised to 1
   */
  record Group(Object visit, Output source, int part, boolean isFull) {
    Group full() {
      return new Group(visit, source, part, true);
    }
  }

  /**
   * Says to which row each element of a vector belongs.
   *
   * @param values the layout of that vector, whose elements are in the order of their rows
   */
  record Partition(Rows values, Form form) implements Layout {
    Partition as(Form other) {
      return new Partition(values, other);
    }
  }

  /** The ways to write a {@link Partition}. */
  enum Form {
    /** The indices of a sparse tensor. */
    COORDINATES,
    /** Those indices, transposed. */
    TRANSPOSED,
    /** For each value, the position of its row in the batch. */
    ROW_NUMBERS,
    /** For each row, how many values it has. */
    LENGTHS,
    /** For each row, where its values start. */
    STARTS,
    /** For each row, where its values end. */
    ENDS,
    /** A zero, and then the ends. */
    SPLITS,
    /** The numbers below the greatest length. */
    COLUMNS,
    /** For each row and each of those columns, the position of the row. */
    GRID,
    /** For each cell of that grid, whether the row has so many values. */
    MASK,
    /** For each value, its index in the flattened grid. */
    CELLS
  }

  /** For each row, an index that is at a distance of its own from where its values start. */
  record Offsets(Rows values, boolean notBeforeStart, boolean notAfterEnd) implements Layout {}

  /**
   * Indices that each point at an element of their own row.
   *
   * @param from the layout of the vector that they point into
   * @param to that of the indices themselves, and so of what they pick
   */
  record Picks(Rows from, Rows to, String reason) implements Layout {}

  /** Rows along the first axis, which are filled up along the second to the longest of them. */
  record Padded(double filler, String reason) implements Layout {}

  /** The indices of the true elements of a tensor with these rows. */
  record Found(Rows rows, String reason) implements Layout {}

  /** A sum over the rows of counts, which is zero exactly if each of those is. */
  record Count(String reason) implements Layout {}

  /** The handle of the tensor array that a node makes. */
  record ArrayHandle(Node array) implements Layout {}

  /**
   * The numbers from 0 up, one for each element of a vector with these rows.
   *
   * @param part not null if only those of one part of a partition are left
   */
  record Positions(Rows rows, @Nullable Group part, String reason) implements Layout {}
}
