package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;
import java.util.ArrayList;
import java.util.List;

/** A matrix as the product of one with orthonormal columns and an upper triangular one. */
record Qr(Matrix q, Matrix r) {
  /** Overwrites {@code a}. If {@code full}, Q is square. */
  static Qr of(Matrix a, boolean full) {
    List<Reflector> reflectors = new ArrayList<>();
    for (int k = 0; k < Math.min(a.height(), a.width()); k++) {
      Reflector h = Reflector.of(a.column(k), k);
      h.applyLeft(a, k + 1);
      a.set(k, k, Matrix.real(h.beta()));
      reflectors.add(h);
    }
    int inner = full ? a.height() : reflectors.size();
    return new Qr(
        Reflector.product(reflectors, a.identity(a.height(), inner)),
        a.like(inner, a.width(), (i, j) -> i <= j ? a.get(i, j) : Complex.ZERO));
  }
}
