package dev.millrace.kernel.linalg;

import java.util.ArrayList;
import java.util.List;

/** Reduces a square matrix to zeros below its first subdiagonal, by a unitary similarity. */
final class Hessenberg {
  private Hessenberg() {}

  /**
   * Overwrites {@code a} with {@code Q* a Q}, whose subdiagonal is real, and returns the factors of
   * Q. If {@code hermitian}, the result is tridiagonal and its upper triangle is not kept up.
   */
  static List<Reflector> reduce(Matrix a, boolean hermitian) {
    List<Reflector> reflectors = new ArrayList<>();
    for (int k = 0; k < a.height() - 1; k++) {
      Reflector h = Reflector.of(a.column(k), k + 1);
      h.applyLeft(a, k + 1);
      h.applyRight(a, hermitian ? k + 1 : 0);
      for (int i = k + 1; i < a.height(); i++) {
        a.set(i, k, Matrix.real(i == k + 1 ? h.beta() : 0));
      }
      reflectors.add(h);
    }
    return reflectors;
  }
}
