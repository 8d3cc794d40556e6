package dev.millrace.kernel.linalg;

import java.util.Arrays;

/**
 * The columns of a matrix while real rotations combine them. Each is an array of its own, with any
 * imaginary parts after the real ones, since C2 vectorizes a loop whose arrays share one index.
 */
final class Basis {
  private final Matrix rows;
  private final double[][] vectors;

  Basis(Matrix columns) {
    rows = columns.adjoint();
    vectors = new double[rows.height()][(rows.isComplex() ? 2 : 1) * rows.width()];
    for (int k = 0; k < vectors.length; k++) {
      Row row = rows.row(k);
      System.arraycopy(row.re, row.start, vectors[k], 0, row.length());
      if (row.isComplex()) {
        System.arraycopy(row.im, row.start, vectors[k], row.length(), row.length());
      }
    }
  }

  int size() {
    return vectors.length;
  }

  /**
   * Replaces the first vector by {@code cos * first + sin * second}, and the second by its
   * complement.
   */
  void rotate(int first, int second, double cos, double sin) {
    double[] a = vectors[first];
    double[] b = vectors[second];
    for (int i = 0; i < a.length; i++) {
      double x = a[i];
      double y = b[i];
      a[i] = cos * x + sin * y;
      b[i] = cos * y - sin * x;
    }
  }

  void negate(int k) {
    double[] vector = vectors[k];
    Arrays.setAll(vector, i -> -vector[i]);
  }

  /** Returns a matrix of all the vectors, as columns in this order. */
  Matrix inOrder(int[] order) {
    for (int k = 0; k < order.length; k++) {
      Row row = rows.row(k);
      System.arraycopy(vectors[order[k]], 0, row.re, row.start, row.length());
      if (row.isComplex()) {
        System.arraycopy(vectors[order[k]], row.length(), row.im, row.start, row.length());
      }
    }
    return rows.adjoint();
  }
}
