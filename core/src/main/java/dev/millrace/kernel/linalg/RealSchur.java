package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;
import java.util.Arrays;
import java.util.List;

/**
 * A real square matrix as {@code Q T Q*}, with Q orthogonal and T upper triangular but for a block
 * of two rows for each conjugate pair of eigenvalues. TensorFlow leaves the eigenvalues in the
 * order in which Francis's double-shift iteration finds them, so this takes the same steps.
 */
final class RealSchur {
  private final int size;
  private final double scale;
  private final double precision;
  private final double[][] t;
  private final double[][] q;

  /** The latest exceptional shift, from which the diagonal is measured in tests for convergence. */
  private double origin;

  /** A subdiagonal element vanishes once it is {@code precision} times its neighbours. */
  RealSchur(Matrix a, double precision) {
    this.precision = precision;
    size = a.height();
    scale = a.maxAbs() == 0 ? 1 : a.maxAbs();
    Matrix reduced = a.like(size, size, (i, j) -> Matrix.real(a.get(i, j).re() / scale));
    q = elements(Reflector.product(Hessenberg.reduce(reduced), a.identity(size, size)));
    t = elements(reduced);
    for (int last = size - 1, tries = 0, sweeps = 0; last > 0 && Double.isFinite(scale); ) {
      int first = last;
      while (first > 0 && !deflate(first)) {
        first--;
      }
      if (first < last - 1) {
        Rotation.requireProgress(++sweeps, size);
        sweep(first, last, tries++);
        continue;
      }
      if (first < last) {
        splitRealPair(first);
      }
      last = first - 1;
      tries = 0;
    }
  }

  private static double[][] elements(Matrix a) {
    double[][] rows = new double[a.height()][a.width()];
    for (int i = 0; i < rows.length; i++) {
      Row row = a.row(i);
      Arrays.setAll(rows[i], j -> row.get(j).re());
    }
    return rows;
  }

  private double diagonal(int k) {
    return Math.abs(t[k][k] - origin);
  }

  private boolean deflate(int row) {
    double neighbours = diagonal(row - 1) + diagonal(row);
    boolean negligible = Math.abs(t[row][row - 1]) <= precision * Math.max(neighbours, precision);
    if (negligible) {
      t[row][row - 1] = 0;
    }
    return negligible;
  }

  /** Of the block at k, whose eigenvalues are the mean of its diagonal, plus or minus the root. */
  private double discriminant(int k) {
    double half = (t[k][k] - t[k + 1][k + 1]) / 2;
    return half * half + t[k + 1][k] * t[k][k + 1];
  }

  private void splitRealPair(int k) {
    if (discriminant(k) < 0) {
      return;
    }
    double half = (t[k][k] - t[k + 1][k + 1]) / 2;
    double x = half + (half >= 0 ? 1 : -1) * Math.sqrt(discriminant(k));
    double length = Math.hypot(x, t[k + 1][k]);
    double c = x / length;
    double s = t[k + 1][k] / length;
    transform(k, new double[][] {{c, s}, {-s, c}}, k, k + 1);
    t[k + 1][k] = 0;
  }

  /** Shifts by the last block's eigenvalues, and now and then by others that break cycles. */
  private void sweep(int first, int last, int tries) {
    double x = t[last][last];
    double y = t[last - 1][last - 1];
    double w = t[last][last - 1] * t[last - 1][last];
    if (tries % 32 == 16) {
      double spread = Math.abs(t[last][last - 1]) + Math.abs(t[last - 1][last - 2]);
      origin = x;
      x += 0.75 * spread;
      y = x;
      w = -0.4375 * spread * spread;
    } else if (tries % 32 == 0 && discriminant(last - 1) > 0) {
      origin = x - w / ((y - x) / 2 + (y < x ? -1 : 1) * Math.sqrt(discriminant(last - 1)));
      w = 0.964;
      x = origin + w;
      y = x;
    }
    int start = last - 2;
    double[] bulge = bulge(start, x, y, w);
    while (start > first && !mayStartAt(start, bulge)) {
      bulge = bulge(--start, x, y, w);
    }
    if (reflect(start, bulge, start, last) != bulge[0] && start > first) {
      t[start][start - 1] = -t[start][start - 1];
    }
    for (int k = start + 1; k < last; k++) {
      double[] column = new double[Math.min(3, last + 1 - k)];
      for (int i = 0; i < column.length; i++) {
        column[i] = t[k + i][k - 1];
        t[k + i][k - 1] = 0;
      }
      t[k][k - 1] = reflect(k, column, k, last);
    }
  }

  /** Returns the direction of the first column of the twice shifted matrix from row k on. */
  private double[] bulge(int k, double x, double y, double w) {
    double r = x - t[k][k];
    double s = y - t[k][k];
    return new double[] {
      (r * s - w) / t[k + 1][k] + t[k][k + 1], t[k + 1][k + 1] - t[k][k] - r - s, t[k + 2][k + 1]
    };
  }

  /** Tells whether a sweep from row k would put only negligible elements to its left. */
  private boolean mayStartAt(int k, double[] bulge) {
    return Math.abs(t[k][k - 1]) * (Math.abs(bulge[1]) + Math.abs(bulge[2]))
        < precision * bulge[0] * (diagonal(k - 1) + diagonal(k) + diagonal(k + 1));
  }

  /** Applies the reflection at k that leaves only the first element of v, and returns that. */
  private double reflect(int k, double[] v, int firstColumn, int last) {
    double tail = Math.hypot(v[1], v.length > 2 ? v[2] : 0);
    if (tail == 0) {
      return v[0];
    }
    double beta = (v[0] >= 0 ? -1 : 1) * Math.hypot(v[0], tail);
    double[] normal = v.clone();
    normal[0] -= beta;
    double[][] mirror = new double[v.length][v.length];
    for (int i = 0; i < v.length; i++) {
      for (int j = 0; j < v.length; j++) {
        mirror[i][j] = (i == j ? 1 : 0) + normal[i] / beta * (normal[j] / normal[0]);
      }
    }
    transform(k, mirror, firstColumn, Math.min(last, k + 3));
    return beta;
  }

  /** Replaces T by {@code G T G*} and Q by {@code Q G*}, for a small orthogonal G at k. */
  private void transform(int k, double[][] g, int firstColumn, int lastRow) {
    double[] old = new double[g.length];
    for (int j = firstColumn; j < size; j++) {
      for (int i = 0; i < g.length; i++) {
        old[i] = t[k + i][j];
      }
      for (int i = 0; i < g.length; i++) {
        t[k + i][j] = dot(g[i], old);
      }
    }
    for (int row = 0; row <= lastRow + size; row++) {
      double[] values = row < size ? q[row] : t[row - size];
      System.arraycopy(values, k, old, 0, g.length);
      for (int i = 0; i < g.length; i++) {
        values[k + i] = dot(g[i], old);
      }
    }
  }

  private static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  private boolean startsPair(int k) {
    return k >= 0 && k + 1 < size && t[k + 1][k] != 0;
  }

  /** Of a pair, the one with the positive imaginary part comes first. */
  private Complex value(int k) {
    if (startsPair(k)) {
      return new Complex((t[k][k] + t[k + 1][k + 1]) / 2, Math.sqrt(Math.abs(discriminant(k))));
    }
    return startsPair(k - 1) ? value(k - 1).conjugate() : Matrix.real(t[k][k]);
  }

  /** Returns the eigenvalues, and unit eigenvectors as columns. */
  List<Matrix> valuesAndVectors(boolean withVectors) {
    int count = withVectors ? size : 0;
    if (!Double.isFinite(scale)) {
      Matrix.Entries unknown = (_, _) -> Matrix.real(Double.NaN);
      return List.of(new Matrix(1, size, true, unknown), new Matrix(count, count, true, unknown));
    }
    Row[] vectors = new Row[count];
    for (int k = 0; k < count; k++) {
      vectors[k] = startsPair(k - 1) ? vectors[k - 1].conjugate() : vector(k);
    }
    return List.of(
        new Matrix(1, size, true, (_, k) -> value(k).multiply(scale)),
        new Matrix(count, count, true, (i, k) -> vectors[k].get(i)));
  }

  /** Substitutes back through T, from a last element of 1, or of i for a pair. */
  private Row vector(int k) {
    Complex value = value(k);
    int end = startsPair(k) ? k + 2 : k + 1;
    var x = new Row(end, true);
    x.set(end - 1, startsPair(k) ? new Complex(0, 1) : Complex.ONE);
    if (startsPair(k)) {
      x.set(k, x.get(k + 1).multiply(gap(value, k + 1)).multiply(1 / t[k + 1][k]));
    }
    for (int i = k - 1; i >= 0; i--) {
      Complex lower = dot(t[i], x, i + 1);
      if (startsPair(i - 1)) {
        Complex upper = dot(t[i - 1], x, i + 1);
        Complex determinant =
            gap(value, i - 1)
                .multiply(gap(value, i))
                .subtract(Matrix.real(t[i - 1][i] * t[i][i - 1]));
        x.set(
            i,
            over(gap(value, i - 1).multiply(lower).add(upper.multiply(t[i][i - 1])), determinant));
        i--;
        x.set(
            i,
            over(gap(value, i + 1).multiply(upper).add(lower.multiply(t[i][i + 1])), determinant));
      } else {
        x.set(i, over(lower, gap(value, i)));
      }
      x.divide(Matrix.real(x.norm(0))); // Repeated eigenvalues would soon overflow.
    }
    var vector = new Row(size, true);
    for (int i = 0; i < size; i++) {
      vector.set(i, dot(q[i], x, 0));
    }
    vector.divide(Matrix.real(vector.norm(0)));
    return vector;
  }

  private Complex gap(Complex value, int k) {
    return value.subtract(Matrix.real(t[k][k]));
  }

  private Complex over(Complex sum, Complex gap) {
    return sum.divide(gap.abs() == 0 ? Matrix.real(-precision) : gap);
  }

  private static Complex dot(double[] row, Row x, int from) {
    Complex sum = Complex.ZERO;
    for (int j = from; j < x.length(); j++) {
      sum = sum.add(x.get(j).multiply(row[j]));
    }
    return sum;
  }
}
