package dev.millrace.kernel.linalg;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Golub and Kahan's singular value decomposition, of a matrix that is not wider than tall. */
final class BidiagonalQr {
  private final double[] diagonal;

  /** Element k lies to the right of the diagonal's element k. The last one is always zero. */
  private final double[] above;

  /** The largest magnitude in the input. The bidiagonal is divided by it, so squares are safe. */
  private final double scale;

  // The columns of U and V.
  private final Basis left;
  private final Basis right;

  BidiagonalQr(Matrix a, Svd.Vectors vectors) {
    int n = a.width();
    scale = Math.max(a.maxAbs(), Double.MIN_NORMAL);
    diagonal = new double[n];
    above = new double[n];
    List<Reflector> ofColumns = new ArrayList<>();
    List<Reflector> ofRows = new ArrayList<>();
    var pending = new PendingUpdates(a);
    for (int k = 0; k < n; k++) {
      Reflector h = Reflector.of(pending.column(k, k), k);
      ofColumns.add(h);
      diagonal[k] = h.beta() / scale;
      if (k + 1 < n) {
        Row u = h.v().conjugate();
        pending.subtract(u, pending.timesFromLeft(u, k, k + 1).times(h.tau()));
        Reflector g = Reflector.of(pending.updatedRow(k, k + 1).conjugate(), k + 1);
        ofRows.add(g);
        above[k] = g.beta() / scale;
        Row v = g.v().conjugate();
        pending.subtract(pending.timesAdjoint(v, k + 1, k + 1).times(g.tau()), v);
        pending.applyIfFull(k + 1);
      }
    }
    if (vectors == Svd.Vectors.NONE) {
      left = new Basis(a.zeros(0, n));
      right = left;
    } else {
      int width = vectors == Svd.Vectors.FULL ? a.height() : n;
      left = new Basis(Reflector.product(ofColumns, a.identity(a.height(), width)));
      right = new Basis(Reflector.product(ofRows, a.identity(n, n)));
    }
  }

  Svd result() {
    boolean finite = Double.isFinite(scale);
    if (finite) {
      iterate();
    }
    int n = diagonal.length;
    for (int k = 0; k < n; k++) {
      if (diagonal[k] < 0) {
        right.negate(k);
      }
    }
    int[] order = Ordering.rising(left.size(), k -> k < n && finite ? -Math.abs(diagonal[k]) : 1);
    int[] leading = Arrays.copyOf(order, n);
    Matrix u = left.inOrder(order);
    Matrix v = right.inOrder(leading);
    Matrix values =
        u.vector(Arrays.stream(leading).mapToDouble(k -> Math.abs(diagonal[k]) * scale).toArray());
    return finite
        ? new Svd(values, u, v)
        : new Svd(values.filled(Double.NaN), u.filled(Double.NaN), v.filled(Double.NaN));
  }

  private void iterate() {
    for (int last = diagonal.length - 1, sweeps = 0; last > 0; ) {
      int first = last;
      while (first > 0 && !isNegligible(above[first - 1]) && !isNegligible(diagonal[first - 1])) {
        first--;
      }
      if (first > 0 && !isNegligible(above[first - 1])) {
        clearRow(first - 1, last);
      } else if (first == last) {
        last--;
      } else {
        Rotation.requireProgress(++sweeps, diagonal.length);
        sweep(first, last);
      }
    }
  }

  private static boolean isNegligible(double value) {
    return Math.abs(value) <= Math.ulp(1.0);
  }

  /** Splits a block at a zero on its diagonal, by rotating the rest of that row away. */
  private void clearRow(int row, int last) {
    double stray = above[row];
    diagonal[row] = 0;
    above[row] = 0;
    for (int k = row + 1; k <= last; k++) {
      Rotation g = Rotation.of(diagonal[k], stray);
      diagonal[k] = g.length();
      stray = -g.sin() * above[k];
      above[k] *= g.cos();
      left.rotate(k, row, g);
    }
  }

  private void sweep(int first, int last) {
    double before = last - 1 > first ? above[last - 2] : 0;
    double shift =
        Rotation.wilkinsonShift(
            diagonal[last - 1] * diagonal[last - 1] + before * before,
            diagonal[last - 1] * above[last - 1],
            diagonal[last] * diagonal[last] + above[last - 1] * above[last - 1]);
    double x = diagonal[first] * diagonal[first] - shift;
    double bulge = diagonal[first] * above[first];
    for (int k = first; k < last; k++) {
      Rotation g = Rotation.of(x, bulge);
      right.prepare(k, g);
      if (k > first) {
        above[k - 1] = g.length();
      }
      double corner = g.cos() * above[k] - g.sin() * diagonal[k];
      double next = g.cos() * diagonal[k + 1];
      Rotation h =
          Rotation.of(g.cos() * diagonal[k] + g.sin() * above[k], g.sin() * diagonal[k + 1]);
      left.prepare(k, h);
      diagonal[k] = h.length();
      diagonal[k + 1] = h.cos() * next - h.sin() * corner;
      above[k] = h.cos() * corner + h.sin() * next;
      x = above[k];
      bulge = h.sin() * above[k + 1];
      above[k + 1] *= h.cos();
    }
    left.sweep(first, last);
    right.sweep(first, last);
  }
}
