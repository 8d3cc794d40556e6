package dev.millrace.kernel.linalg;

import dev.millrace.cpu.linalg.DoubleRows;
import java.util.Arrays;

/**
 * The columns of a matrix while real rotations combine them. Each is an array of its own, with any
 * imaginary parts after the real ones, since C2 vectorizes a loop whose arrays share one index.
 */
final class Basis {
  private final Matrix rows;
  private final double[][] vectors;
  private final double[] cos;
  private final double[] sin;

  Basis(Matrix columns) {
    rows = columns.adjoint();
    int length = (rows.isComplex() ? 2 : 1) * rows.width();
    vectors = new double[rows.height()][];
    Arrays.setAll(
        vectors, _ -> new double[Math.ceilDiv(length, DoubleRows.GROUP) * DoubleRows.GROUP]);
    cos = new double[vectors.length];
    sin = new double[vectors.length];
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

  void rotate(int first, int second, Rotation g) {
    DoubleRows.rotate(vectors[first], vectors[second], g.cos(), g.sin());
  }

  /** Sets the rotation of vectors {@code k} and {@code k + 1} in the next {@link #sweep}. */
  void prepare(int k, Rotation g) {
    cos[k] = g.cos();
    sin[k] = g.sin();
  }

  /** Applies the prepared rotations of the vectors {@code first} to {@code last}, in that order. */
  void sweep(int first, int last) {
    DoubleRows.rotate(vectors, first, last, cos, sin);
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
