package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;

/** A mutable real or complex matrix, as a list of rows. Operands must be of the same kind. */
final class Matrix {
  /** Gives the element of a row and a column. */
  @FunctionalInterface
  interface Entries {
    Complex at(int row, int column);
  }

  private final Row[] rows;
  private final int columns;
  private final boolean complex;

  Matrix(int rows, int columns, boolean complex, Entries entries) {
    this.rows = new Row[rows];
    this.columns = columns;
    this.complex = complex;
    for (int i = 0; i < rows; i++) {
      this.rows[i] = new Row(columns, complex);
      for (int j = 0; j < columns; j++) {
        this.rows[i].set(j, entries.at(i, j));
      }
    }
  }

  static Complex real(double value) {
    return new Complex(value, 0);
  }

  /** Returns a new matrix that is real or complex as this one is. */
  Matrix like(int height, int width, Entries entries) {
    return new Matrix(height, width, complex, entries);
  }

  Matrix identity(int height, int width) {
    return like(height, width, (i, j) -> i == j ? Complex.ONE : Complex.ZERO);
  }

  Matrix filled(double value) {
    return like(height(), columns, (_, _) -> real(value));
  }

  /** Returns a matrix of one row. */
  Matrix vector(double[] values) {
    return like(1, values.length, (_, j) -> real(values[j]));
  }

  Matrix scalar(Complex value) {
    return like(1, 1, (_, _) -> value);
  }

  int height() {
    return rows.length;
  }

  int width() {
    return columns;
  }

  boolean isComplex() {
    return complex;
  }

  Row row(int i) {
    return rows[i];
  }

  /** Returns a copy of a column. */
  Row column(int j) {
    var column = new Row(rows.length, complex);
    for (int i = 0; i < rows.length; i++) {
      column.set(i, get(i, j));
    }
    return column;
  }

  Complex get(int i, int j) {
    return rows[i].get(j);
  }

  void set(int i, int j, Complex value) {
    rows[i].set(j, value);
  }

  void swapRows(int a, int b) {
    Row row = rows[a];
    rows[a] = rows[b];
    rows[b] = row;
  }

  /** Returns a copy of the rows with these indices. */
  Matrix pickRows(int[] indices) {
    return like(indices.length, columns, (i, j) -> get(indices[i], j));
  }

  /** Returns the conjugate transpose. */
  Matrix adjoint() {
    return like(columns, height(), (i, j) -> get(j, i).conjugate());
  }

  Matrix times(Matrix other) {
    Matrix product = like(height(), other.columns, (_, _) -> Complex.ZERO);
    for (int i = 0; i < rows.length; i++) {
      for (int k = 0; k < columns; k++) {
        product.rows[i].add(get(i, k), other.rows[k], 0);
      }
    }
    return product;
  }

  /** Returns the largest magnitude of an element, or NaN if there is one. */
  double maxAbs() {
    double max = 0;
    for (Row row : rows) {
      for (int j = 0; j < columns; j++) {
        max = Math.max(max, row.abs(j));
      }
    }
    return max;
  }

  /** Overwrites {@code rhs} with the solution, reading only one triangle of this matrix. */
  void solveTriangular(boolean lower, boolean unitDiagonal, Matrix rhs) {
    int n = rows.length;
    for (int step = 0; step < n; step++) {
      int i = lower ? step : n - 1 - step;
      for (int j = lower ? 0 : i + 1; j < (lower ? i : n); j++) {
        rhs.rows[i].add(get(i, j).negate(), rhs.rows[j], 0);
      }
      if (!unitDiagonal) {
        rhs.rows[i].divide(get(i, i));
      }
    }
  }
}
