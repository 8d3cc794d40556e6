package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;
import java.util.List;

/**
 * A Householder reflection {@code H = I - tau v v*} that zeroes a vector after position {@code
 * start} and leaves the real number {@code beta} there. The signs are LAPACK's, and TensorFlow's.
 */
record Reflector(int start, Row v, Complex tau, double beta) {
  /** Below this norm, subnormal elements have too few digits to make the reflection unitary. */
  private static final double SMALLEST_SAFE = 0x1p-970;

  static Reflector of(Row x, int start) {
    Complex head = x.get(start);
    double tail = x.norm(start + 1);
    var v = new Row(x.length(), x.isComplex());
    v.set(start, Complex.ONE);
    if (tail == 0 && head.im() == 0) {
      return new Reflector(start, v, Complex.ZERO, head.re());
    }
    double beta = (head.re() >= 0 ? -1 : 1) * Math.hypot(head.abs(), tail);
    if (Math.abs(beta) < SMALLEST_SAFE) {
      var larger = new Row(x.length(), x.isComplex());
      larger.add(Matrix.real(1 / SMALLEST_SAFE), x, start);
      Reflector same = of(larger, start);
      return new Reflector(start, same.v, same.tau, same.beta * SMALLEST_SAFE);
    }
    Complex gap = head.subtract(Matrix.real(beta));
    for (int i = start + 1; i < x.length(); i++) {
      v.set(i, x.get(i).divide(gap));
    }
    return new Reflector(start, v, gap.divide(Matrix.real(-beta)).conjugate(), beta);
  }

  /** Returns the first columns of the product of the reflections' adjoints, in their order. */
  static Matrix product(List<Reflector> reflectors, Matrix identity) {
    for (Reflector h : reflectors.reversed()) {
      new Reflector(h.start, h.v, h.tau.conjugate(), h.beta).applyLeft(identity, h.start);
    }
    return identity;
  }

  /** Replaces {@code a} by {@code H a}, in the columns from {@code from} on. */
  void applyLeft(Matrix a, int from) {
    var projection = new Row(a.width(), a.isComplex());
    for (int i = start; i < v.length(); i++) {
      projection.add(v.get(i).conjugate(), a.row(i), from);
    }
    for (int i = start; i < v.length(); i++) {
      a.row(i).add(tau.multiply(v.get(i)).negate(), projection, from);
    }
  }

  /** Replaces {@code a} by {@code a H*}, in the rows from {@code from} on. */
  void applyRight(Matrix a, int from) {
    Row conjugate = v.conjugate();
    for (int i = from; i < a.height(); i++) {
      Complex projection = a.row(i).dot(conjugate, start, v.length());
      a.row(i).add(tau.conjugate().multiply(projection).negate(), conjugate, start);
    }
  }
}
