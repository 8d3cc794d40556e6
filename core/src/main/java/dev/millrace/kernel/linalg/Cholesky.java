package dev.millrace.kernel.linalg;

import org.jspecify.annotations.Nullable;

/** Factors a positive definite matrix into a lower triangle times its adjoint. */
final class Cholesky {
  private Cholesky() {}

  /** Reads only the lower triangle, and returns null if the matrix is not positive definite. */
  static @Nullable Matrix factor(Matrix a) {
    Matrix lower = a.filled(0);
    for (int i = 0; i < a.height(); i++) {
      Row row = lower.row(i);
      for (int j = 0; j < i; j++) {
        row.set(j, a.get(i, j).subtract(row.dot(lower.row(j), 0, j)).divide(lower.get(j, j)));
      }
      double square = a.get(i, i).re() - row.dot(row, 0, i).re();
      if (square <= 0) {
        return null;
      }
      row.set(i, Matrix.real(Math.sqrt(square)));
    }
    return lower;
  }
}
