package dev.millrace.kernel.linalg;

import java.util.ArrayList;
import java.util.List;

/** A matrix as the product of one with orthonormal columns and an upper triangular one. */
record Qr(Matrix q, Matrix r) {
  /** Overwrites {@code a}. If {@code full}, Q is square. */
  static Qr of(Matrix a, boolean full) {
    List<Reflector> reflectors = new ArrayList<>();
    int count = Math.min(a.height(), a.width());
    for (int first = 0; first < count; first += Reflector.GROUP) {
      int end = Math.min(first + Reflector.GROUP, count);
      Matrix columns = a.block(0, a.height(), first, end);
      Matrix panel = columns.adjoint(); // In which the columns are contiguous.
      for (int k = first; k < end; k++) {
        Reflector h = Reflector.of(panel.row(k - first).conjugate(), k);
        h.applyRight(panel, k - first + 1);
        panel.set(k - first, k, Matrix.real(h.beta()));
        reflectors.add(h);
      }
      columns.rows(first, end).copyAdjointOf(panel.block(0, end - first, first, end));
      Reflector.applyLeft(reflectors.subList(first, end), a, end);
    }
    int inner = full ? a.height() : count;
    for (int i = 0; i < inner; i++) {
      a.clear(i, 0, Math.min(i, a.width()));
    }
    return new Qr(Reflector.product(reflectors, a.identity(a.height(), inner)), a.rows(0, inner));
  }
}
