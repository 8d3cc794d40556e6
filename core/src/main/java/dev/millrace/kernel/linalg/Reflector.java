package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;
import java.util.ArrayList;
import java.util.List;

/**
 * A Householder reflection {@code H = I - tau v v*} that zeroes a vector after position {@code
 * start} and leaves the real number {@code beta} there. The signs are LAPACK's, and TensorFlow's.
 */
record Reflector(int start, Row v, Complex tau, double beta) {
  /** Below this norm, subnormal elements have too few digits to make the reflection unitary. */
  private static final double SMALLEST_SAFE = 0x1p-970;

  /** How many reflections are applied together, by matrix products. */
  static final int GROUP = Factor.BLOCK;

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
    v.from(start + 1).copyFrom(x.from(start + 1));
    v.from(start + 1).divide(gap);
    return new Reflector(start, v, gap.divide(Matrix.real(-beta)).conjugate(), beta);
  }

  /** Returns the first columns of the product of the reflections' adjoints, in their order. */
  static Matrix product(List<Reflector> reflectors, Matrix identity) {
    for (int end = reflectors.size(); end > 0; end -= GROUP) {
      List<Reflector> group = new ArrayList<>();
      for (Reflector h : reflectors.subList(Math.max(end - GROUP, 0), end).reversed()) {
        group.add(new Reflector(h.start, h.v, h.tau.conjugate(), h.beta));
      }
      applyLeft(group, identity, group.getLast().start);
    }
    return identity;
  }

  /**
   * Applies reflections in their order. Each subtracts {@code v w} for some row w, which follows
   * from {@code v* a} and the rows before it, so a matrix product finds them all and another
   * subtracts them.
   */
  static void applyLeft(List<Reflector> group, Matrix a, int from) {
    int count = group.size();
    if (count < GROUP / 6 || a.width() - from < GROUP) {
      for (Reflector h : group) {
        h.applyLeft(a, from);
      }
      return;
    }
    int top = Math.min(group.getFirst().start, group.getLast().start);
    Matrix target = a.block(top, a.height(), from, a.width());
    Matrix adjoints = a.zeros(count, target.height());
    for (int k = 0; k < count; k++) {
      adjoints.row(k).copyFrom(group.get(k).v.from(top).conjugate());
    }
    Matrix vectors = adjoints.adjoint();
    Matrix overlaps = adjoints.times(vectors);
    Matrix projections = adjoints.times(target);
    Matrix rows = a.zeros(count, target.width());
    for (int k = 0; k < count; k++) {
      projections.row(k).addRows(-1, overlaps.row(k), rows.rows(0, k));
      rows.row(k).add(group.get(k).tau, projections.row(k), 0);
    }
    Factor.of(vectors).addTimes(-1, Factor.of(rows), target);
  }

  /** Replaces {@code a} by {@code H a}, in the columns from {@code from} on. */
  void applyLeft(Matrix a, int from) {
    Matrix target = a.block(start, v.length(), from, a.width());
    var projection = new Row(target.width(), a.isComplex());
    projection.addRows(1, v.from(start).conjugate(), target);
    for (int i = 0; i < target.height(); i++) {
      target.row(i).add(tau.multiply(v.get(start + i)).negate(), projection, 0);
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
