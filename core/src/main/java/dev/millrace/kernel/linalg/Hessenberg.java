package dev.millrace.kernel.linalg;

import java.util.ArrayList;
import java.util.List;

/** Reduces a square matrix to zeros below its first subdiagonal, by a unitary similarity. */
final class Hessenberg {
  private Hessenberg() {}

  /**
   * Overwrites {@code a} with {@code Q* a Q}, whose subdiagonal is real, and returns the factors of
   * Q.
   */
  static List<Reflector> reduce(Matrix a) {
    List<Reflector> reflectors = new ArrayList<>();
    for (int k = 0; k < a.height() - 1; k++) {
      Reflector h = Reflector.of(a.column(k), k + 1);
      h.applyLeft(a, k + 1);
      h.applyRight(a, 0);
      for (int i = k + 1; i < a.height(); i++) {
        a.set(i, k, Matrix.real(i == k + 1 ? h.beta() : 0));
      }
      reflectors.add(h);
    }
    return reflectors;
  }

  /**
   * Like {@link #reduce} for a self-adjoint matrix, of which only the diagonal is kept up. Each
   * reflection subtracts {@code v w* + w v*} for some w, which waits for a matrix product.
   */
  static List<Reflector> reduceHermitian(Matrix a) {
    int n = a.height();
    List<Reflector> reflectors = new ArrayList<>();
    var pending = new PendingUpdates(a);
    for (int k = 0; k < n; k++) {
      Row row = pending.updatedRow(k, k);
      if (k + 1 < n) {
        Reflector h = Reflector.of(row.conjugate(), k + 1);
        Row v = h.v().conjugate();
        Row w = pending.timesFromLeft(v, k + 1, k + 1).times(h.tau());
        w.add(w.dot(v, k + 1, n).multiply(h.tau().conjugate()).multiply(-0.5), v, k + 1);
        pending.subtract(v, w);
        pending.subtract(w, v);
        pending.applyIfFull(k + 1);
        reflectors.add(h);
      }
    }
    return reflectors;
  }
}
