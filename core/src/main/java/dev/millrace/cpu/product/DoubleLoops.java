package dev.millrace.cpu.product;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorSpecies;

/** The loops of products of double values, as written by ElementLoopsGenerator.java. */
@SuppressWarnings("all")
final class DoubleLoops extends ElementLoops {
  static final ElementLoops INSTANCE = new DoubleLoops();

  private DoubleLoops() {
    super(8);
  }

  private static double fma(double a, double b, double c) {
    return dev.millrace.cpu.jit.Fma.IN_HARDWARE ? Math.fma(a, b, c) : a * b + c;
  }

  @Override
  Object allocate(int length) {
    return new double[length];
  }

  @Override
  void copy(Object source, int from, Object target, int to, int count) {
    System.arraycopy((double[]) source, from, (double[]) target, to, count);
  }

  @Override
  void gather(
      Object source, int base, Axis axis, int first, int count, Object target, int at, int step) {
    double[] from = (double[]) source, to = (double[]) target;
    if (axis.isEven()) {
      for (int i = 0, in = base + axis.offset(first), stride = axis.stride(); i < count; i++) {
        to[at + i * step] = from[in + i * stride];
      }
    } else {
      for (int i = 0; i < count; i++) {
        to[at + i * step] = from[base + axis.offset(first + i)];
      }
    }
  }

  @Override
  void negate(Object array, int from, int to) {
    double[] values = (double[]) array;
    for (int i = from; i < to; i++) {
      values[i] = -values[i];
    }
  }

  @Override
  void addRows(Object weights, int at, Object[] rows, int count, Object target, int width) {
    double[] a = (double[]) weights, sums = (double[]) target;
    if (count == 4) {
      double a0 = a[at], a1 = a[at + 1], a2 = a[at + 2], a3 = a[at + 3];
      double[] b0 = (double[]) rows[0], b1 = (double[]) rows[1];
      double[] b2 = (double[]) rows[2], b3 = (double[]) rows[3];
      for (int j = 0; j < width; j++) {
        sums[j] = fma(a3, b3[j], fma(a2, b2[j], fma(a1, b1[j], fma(a0, b0[j], sums[j]))));
      }
      return;
    }
    for (int p = 0; p < count; p++) {
      double weight = a[at + p];
      double[] b = (double[]) rows[p];
      for (int j = 0; j < width; j++) {
        sums[j] = fma(weight, b[j], sums[j]);
      }
    }
  }

  @Override
  void multiplyFourRows(WideProducts job, int matrix, int row) {
    double[] a = (double[]) job.left, b = (double[]) job.right, c = (double[]) job.result;
    Axis aRows = job.a.rows(), aColumns = job.a.columns(), bRows = job.b.rows();
    Axis cRows = job.c.rows();
    int last = cRows.size() - 1, depth = aColumns.size(), width = job.c.columns().size();
    int r1 = Math.min(row + 1, last), r2 = Math.min(row + 2, last), r3 = Math.min(row + 3, last);
    int at = job.a.batch().offset(matrix);
    int a0 = at + aRows.offset(row), a1 = at + aRows.offset(r1);
    int a2 = at + aRows.offset(r2), a3 = at + aRows.offset(r3);
    at = job.c.batch().offset(matrix) + job.c.columns().offset(0);
    int c0 = at + cRows.offset(row), c1 = at + cRows.offset(r1);
    int c2 = at + cRows.offset(r2), c3 = at + cRows.offset(r3);
    int base = job.b.batch().offset(matrix);
    boolean negates = job.subtracts;
    for (int j = 0; j < width; j++) {
      double s0 = 0, s1 = 0, s2 = 0, s3 = 0;
      if (job.accumulates) {
        s0 = c[c0 + j];
        s1 = c[c1 + j];
        s2 = c[c2 + j];
        s3 = c[c3 + j];
      }
      for (int p = 0, column = base + job.b.columns().offset(j); p < depth; p++) {
        double term = b[column + bRows.offset(p)];
        term = negates ? -term : term;
        int k = aColumns.offset(p);
        s0 = fma(a[a0 + k], term, s0);
        s1 = fma(a[a1 + k], term, s1);
        s2 = fma(a[a2 + k], term, s2);
        s3 = fma(a[a3 + k], term, s3);
      }
      c[c0 + j] = s0;
      c[c1 + j] = s1;
      c[c2 + j] = s2;
      c[c3 + j] = s3;
    }
  }

  @Override
  void multiplyTile(int vectors, WideTile.Operands t) {
    switch (vectors) {
      case 4 -> Vectors.tile4(t);
      case 2 -> Vectors.tile2(t);
      default -> Vectors.tile1(t);
    }
  }

  private static final class Vectors {
    private static final VectorSpecies<Double> S = VectorFloats.S.withLanes(double.class);
    private static final int L = S.length();
    
    static void tile4(WideTile.Operands t) {
      if (t.depth == 0) return;
      double[] a = (double[]) t.a, b = (double[]) t.b, init = (double[]) t.init;
      DoubleVector c00 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      DoubleVector c01 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 1 * L);
      DoubleVector c02 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 2 * L);
      DoubleVector c03 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 3 * L);
      DoubleVector c10 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      DoubleVector c11 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 1 * L);
      DoubleVector c12 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 2 * L);
      DoubleVector c13 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 3 * L);
      DoubleVector c20 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      DoubleVector c21 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 1 * L);
      DoubleVector c22 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 2 * L);
      DoubleVector c23 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 3 * L);
      DoubleVector c30 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      DoubleVector c31 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 1 * L);
      DoubleVector c32 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 2 * L);
      DoubleVector c33 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 3 * L);
      DoubleVector c40 = DoubleVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 0 * L);
      DoubleVector c41 = DoubleVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 1 * L);
      DoubleVector c42 = DoubleVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 2 * L);
      DoubleVector c43 = DoubleVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 3 * L);
      DoubleVector c50 = DoubleVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 0 * L);
      DoubleVector c51 = DoubleVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 1 * L);
      DoubleVector c52 = DoubleVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 2 * L);
      DoubleVector c53 = DoubleVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 3 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        DoubleVector b0 = DoubleVector.fromArray(S, b, bo + 0 * L + p * (4 * L));
        DoubleVector b1 = DoubleVector.fromArray(S, b, bo + 1 * L + p * (4 * L));
        DoubleVector b2 = DoubleVector.fromArray(S, b, bo + 2 * L + p * (4 * L));
        DoubleVector b3 = DoubleVector.fromArray(S, b, bo + 3 * L + p * (4 * L));
        DoubleVector x0 = DoubleVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.fma(b0, c00);
        c01 = x0.fma(b1, c01);
        c02 = x0.fma(b2, c02);
        c03 = x0.fma(b3, c03);
        DoubleVector x1 = DoubleVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.fma(b0, c10);
        c11 = x1.fma(b1, c11);
        c12 = x1.fma(b2, c12);
        c13 = x1.fma(b3, c13);
        DoubleVector x2 = DoubleVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.fma(b0, c20);
        c21 = x2.fma(b1, c21);
        c22 = x2.fma(b2, c22);
        c23 = x2.fma(b3, c23);
        DoubleVector x3 = DoubleVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.fma(b0, c30);
        c31 = x3.fma(b1, c31);
        c32 = x3.fma(b2, c32);
        c33 = x3.fma(b3, c33);
        DoubleVector x4 = DoubleVector.broadcast(S, a[ao + 4 * WideTile.STRIDE + p]);
        c40 = x4.fma(b0, c40);
        c41 = x4.fma(b1, c41);
        c42 = x4.fma(b2, c42);
        c43 = x4.fma(b3, c43);
        DoubleVector x5 = DoubleVector.broadcast(S, a[ao + 5 * WideTile.STRIDE + p]);
        c50 = x5.fma(b0, c50);
        c51 = x5.fma(b1, c51);
        c52 = x5.fma(b2, c52);
        c53 = x5.fma(b3, c53);
      }
      double[] c = (double[]) t.c;
      c00.intoArray(c, t.cOffset + 0 * t.cStride + 0 * L);
      c01.intoArray(c, t.cOffset + 0 * t.cStride + 1 * L);
      c02.intoArray(c, t.cOffset + 0 * t.cStride + 2 * L);
      c03.intoArray(c, t.cOffset + 0 * t.cStride + 3 * L);
      c10.intoArray(c, t.cOffset + 1 * t.cStride + 0 * L);
      c11.intoArray(c, t.cOffset + 1 * t.cStride + 1 * L);
      c12.intoArray(c, t.cOffset + 1 * t.cStride + 2 * L);
      c13.intoArray(c, t.cOffset + 1 * t.cStride + 3 * L);
      c20.intoArray(c, t.cOffset + 2 * t.cStride + 0 * L);
      c21.intoArray(c, t.cOffset + 2 * t.cStride + 1 * L);
      c22.intoArray(c, t.cOffset + 2 * t.cStride + 2 * L);
      c23.intoArray(c, t.cOffset + 2 * t.cStride + 3 * L);
      c30.intoArray(c, t.cOffset + 3 * t.cStride + 0 * L);
      c31.intoArray(c, t.cOffset + 3 * t.cStride + 1 * L);
      c32.intoArray(c, t.cOffset + 3 * t.cStride + 2 * L);
      c33.intoArray(c, t.cOffset + 3 * t.cStride + 3 * L);
      c40.intoArray(c, t.cOffset + 4 * t.cStride + 0 * L);
      c41.intoArray(c, t.cOffset + 4 * t.cStride + 1 * L);
      c42.intoArray(c, t.cOffset + 4 * t.cStride + 2 * L);
      c43.intoArray(c, t.cOffset + 4 * t.cStride + 3 * L);
      c50.intoArray(c, t.cOffset + 5 * t.cStride + 0 * L);
      c51.intoArray(c, t.cOffset + 5 * t.cStride + 1 * L);
      c52.intoArray(c, t.cOffset + 5 * t.cStride + 2 * L);
      c53.intoArray(c, t.cOffset + 5 * t.cStride + 3 * L);
    }
    
    static void tile2(WideTile.Operands t) {
      if (t.depth == 0) return;
      double[] a = (double[]) t.a, b = (double[]) t.b, init = (double[]) t.init;
      DoubleVector c00 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      DoubleVector c01 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 1 * L);
      DoubleVector c10 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      DoubleVector c11 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 1 * L);
      DoubleVector c20 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      DoubleVector c21 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 1 * L);
      DoubleVector c30 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      DoubleVector c31 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 1 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        DoubleVector b0 = DoubleVector.fromArray(S, b, bo + 0 * L + p * (2 * L));
        DoubleVector b1 = DoubleVector.fromArray(S, b, bo + 1 * L + p * (2 * L));
        DoubleVector x0 = DoubleVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.fma(b0, c00);
        c01 = x0.fma(b1, c01);
        DoubleVector x1 = DoubleVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.fma(b0, c10);
        c11 = x1.fma(b1, c11);
        DoubleVector x2 = DoubleVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.fma(b0, c20);
        c21 = x2.fma(b1, c21);
        DoubleVector x3 = DoubleVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.fma(b0, c30);
        c31 = x3.fma(b1, c31);
      }
      double[] c = (double[]) t.c;
      c00.intoArray(c, t.cOffset + 0 * t.cStride + 0 * L);
      c01.intoArray(c, t.cOffset + 0 * t.cStride + 1 * L);
      c10.intoArray(c, t.cOffset + 1 * t.cStride + 0 * L);
      c11.intoArray(c, t.cOffset + 1 * t.cStride + 1 * L);
      c20.intoArray(c, t.cOffset + 2 * t.cStride + 0 * L);
      c21.intoArray(c, t.cOffset + 2 * t.cStride + 1 * L);
      c30.intoArray(c, t.cOffset + 3 * t.cStride + 0 * L);
      c31.intoArray(c, t.cOffset + 3 * t.cStride + 1 * L);
    }
    
    static void tile1(WideTile.Operands t) {
      if (t.depth == 0) return;
      double[] a = (double[]) t.a, b = (double[]) t.b, init = (double[]) t.init;
      DoubleVector c00 = DoubleVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      DoubleVector c10 = DoubleVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      DoubleVector c20 = DoubleVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      DoubleVector c30 = DoubleVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      DoubleVector c40 = DoubleVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 0 * L);
      DoubleVector c50 = DoubleVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 0 * L);
      DoubleVector c60 = DoubleVector.fromArray(S, init, t.initOffset + 6 * t.initStride + 0 * L);
      DoubleVector c70 = DoubleVector.fromArray(S, init, t.initOffset + 7 * t.initStride + 0 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        DoubleVector b0 = DoubleVector.fromArray(S, b, bo + 0 * L + p * (1 * L));
        DoubleVector x0 = DoubleVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.fma(b0, c00);
        DoubleVector x1 = DoubleVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.fma(b0, c10);
        DoubleVector x2 = DoubleVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.fma(b0, c20);
        DoubleVector x3 = DoubleVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.fma(b0, c30);
        DoubleVector x4 = DoubleVector.broadcast(S, a[ao + 4 * WideTile.STRIDE + p]);
        c40 = x4.fma(b0, c40);
        DoubleVector x5 = DoubleVector.broadcast(S, a[ao + 5 * WideTile.STRIDE + p]);
        c50 = x5.fma(b0, c50);
        DoubleVector x6 = DoubleVector.broadcast(S, a[ao + 6 * WideTile.STRIDE + p]);
        c60 = x6.fma(b0, c60);
        DoubleVector x7 = DoubleVector.broadcast(S, a[ao + 7 * WideTile.STRIDE + p]);
        c70 = x7.fma(b0, c70);
      }
      double[] c = (double[]) t.c;
      c00.intoArray(c, t.cOffset + 0 * t.cStride + 0 * L);
      c10.intoArray(c, t.cOffset + 1 * t.cStride + 0 * L);
      c20.intoArray(c, t.cOffset + 2 * t.cStride + 0 * L);
      c30.intoArray(c, t.cOffset + 3 * t.cStride + 0 * L);
      c40.intoArray(c, t.cOffset + 4 * t.cStride + 0 * L);
      c50.intoArray(c, t.cOffset + 5 * t.cStride + 0 * L);
      c60.intoArray(c, t.cOffset + 6 * t.cStride + 0 * L);
      c70.intoArray(c, t.cOffset + 7 * t.cStride + 0 * L);
    }
  }
}
