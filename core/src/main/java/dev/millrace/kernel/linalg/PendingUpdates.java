package dev.millrace.kernel.linalg;

/**
 * A matrix less some outer products, which are collected until a matrix product can subtract them
 * together. Until then a reduction only reads the matrix, and corrects what it reads.
 */
final class PendingUpdates {
  private final Matrix a;

  // The true matrix is a - columns* rows.
  private final Matrix columns;
  private final Matrix rows;
  private final Row weights;
  private int count;

  PendingUpdates(Matrix a) {
    this.a = a;
    int capacity = Math.min(Factor.BLOCK, 2 * a.width());
    columns = a.zeros(capacity, a.height());
    rows = a.zeros(capacity, a.width());
    weights = new Row(capacity, a.isComplex());
  }

  /** Subtracts the adjoint of {@code left} times {@code right}. */
  void subtract(Row left, Row right) {
    columns.row(count).copyFrom(left);
    rows.row(count++).copyFrom(right);
  }

  /**
   * Makes room for two more updates. Only the rows and columns from {@code from} on still matter.
   */
  void applyIfFull(int from) {
    if (count + 2 > rows.height()) {
      Factor.adjointOf(columns.block(0, count, from, a.height()))
          .addTimes(
              -1,
              Factor.of(rows.block(0, count, from, a.width())),
              a.block(from, a.height(), from, a.width()));
      count = 0;
    }
  }

  /** Brings a row up to date from column {@code left} on, after which it must not be read again. */
  Row updatedRow(int i, int left) {
    for (int k = 0; k < count; k++) {
      weights.set(k, columns.get(k, i).conjugate());
    }
    a.row(i).from(left).addRows(-1, weights, rows.block(0, count, left, a.width()));
    return a.row(i);
  }

  /** Returns a copy of a column from row {@code top} on, with zeros before that. */
  Row column(int j, int top) {
    var adjoint = new Row(a.height(), a.isComplex());
    for (int i = top; i < a.height(); i++) {
      adjoint.set(i, a.get(i, j).conjugate());
    }
    for (int k = 0; k < count; k++) {
      weights.set(k, rows.get(k, j).conjugate());
    }
    adjoint.from(top).addRows(-1, weights, columns.block(0, count, top, a.height()));
    return adjoint.conjugate();
  }

  /**
   * Returns {@code x a}, as if all above row {@code top} and before column {@code left} were zero.
   */
  Row timesFromLeft(Row x, int top, int left) {
    var product = new Row(a.width(), a.isComplex());
    product.from(left).addRows(1, x.from(top), a.block(top, a.height(), left, a.width()));
    for (int k = 0; k < count; k++) {
      weights.set(k, x.dot(columns.row(k), top, a.height()));
    }
    product.from(left).addRows(-1, weights, rows.block(0, count, left, a.width()));
    return product;
  }

  /** Returns {@code x a*}, of the same part of the matrix. */
  Row timesAdjoint(Row x, int top, int left) {
    var product = new Row(a.height(), a.isComplex());
    for (int i = top; i < a.height(); i++) {
      product.set(i, x.dot(a.row(i), left, a.width()));
    }
    for (int k = 0; k < count; k++) {
      weights.set(k, x.dot(rows.row(k), left, a.width()));
    }
    product.from(top).addRows(-1, weights, columns.block(0, count, top, a.height()));
    return product;
  }
}
