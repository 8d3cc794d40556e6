package dev.millrace.cpu.product;

import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorSpecies;

/** The loops of products of long values, as written by ElementLoopsGenerator.java. */
@SuppressWarnings("all")
final class LongLoops extends ElementLoops {
  static final ElementLoops INSTANCE = new LongLoops();

  private LongLoops() {
    super(8);
  }

  private static long fma(long a, long b, long c) {
    return a * b + c;
  }

  @Override
  Object allocate(int length) {
    return new long[length];
  }

  @Override
  void copy(Object source, int from, Object target, int to, int count) {
    System.arraycopy((long[]) source, from, (long[]) target, to, count);
  }

  @Override
  void gather(
      Object source, int base, Axis axis, int first, int count, Object target, int at, int step) {
    long[] from = (long[]) source, to = (long[]) target;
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
    long[] values = (long[]) array;
    for (int i = from; i < to; i++) {
      values[i] = -values[i];
    }
  }

  @Override
  void addRows(Object weights, int at, Object[] rows, int count, Object target, int width) {
    long[] a = (long[]) weights, sums = (long[]) target;
    if (count == 4) {
      long a0 = a[at], a1 = a[at + 1], a2 = a[at + 2], a3 = a[at + 3];
      long[] b0 = (long[]) rows[0], b1 = (long[]) rows[1];
      long[] b2 = (long[]) rows[2], b3 = (long[]) rows[3];
      for (int j = 0; j < width; j++) {
        sums[j] = fma(a3, b3[j], fma(a2, b2[j], fma(a1, b1[j], fma(a0, b0[j], sums[j]))));
      }
      return;
    }
    for (int p = 0; p < count; p++) {
      long weight = a[at + p];
      long[] b = (long[]) rows[p];
      for (int j = 0; j < width; j++) {
        sums[j] = fma(weight, b[j], sums[j]);
      }
    }
  }

  @Override
  void multiplyFourRows(WideProducts job, int matrix, int row) {
    long[] a = (long[]) job.left, b = (long[]) job.right, c = (long[]) job.result;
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
      long s0 = 0, s1 = 0, s2 = 0, s3 = 0;
      if (job.accumulates) {
        s0 = c[c0 + j];
        s1 = c[c1 + j];
        s2 = c[c2 + j];
        s3 = c[c3 + j];
      }
      for (int p = 0, column = base + job.b.columns().offset(j); p < depth; p++) {
        long term = b[column + bRows.offset(p)];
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
    private static final VectorSpecies<Long> S = VectorFloats.S.withLanes(long.class);
    private static final int L = S.length();
    
    static void tile4(WideTile.Operands t) {
      if (t.depth == 0) return;
      long[] a = (long[]) t.a, b = (long[]) t.b, init = (long[]) t.init;
      LongVector c00 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      LongVector c01 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 1 * L);
      LongVector c02 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 2 * L);
      LongVector c03 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 3 * L);
      LongVector c10 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      LongVector c11 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 1 * L);
      LongVector c12 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 2 * L);
      LongVector c13 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 3 * L);
      LongVector c20 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      LongVector c21 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 1 * L);
      LongVector c22 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 2 * L);
      LongVector c23 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 3 * L);
      LongVector c30 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      LongVector c31 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 1 * L);
      LongVector c32 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 2 * L);
      LongVector c33 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 3 * L);
      LongVector c40 = LongVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 0 * L);
      LongVector c41 = LongVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 1 * L);
      LongVector c42 = LongVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 2 * L);
      LongVector c43 = LongVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 3 * L);
      LongVector c50 = LongVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 0 * L);
      LongVector c51 = LongVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 1 * L);
      LongVector c52 = LongVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 2 * L);
      LongVector c53 = LongVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 3 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        LongVector b0 = LongVector.fromArray(S, b, bo + 0 * L + p * (4 * L));
        LongVector b1 = LongVector.fromArray(S, b, bo + 1 * L + p * (4 * L));
        LongVector b2 = LongVector.fromArray(S, b, bo + 2 * L + p * (4 * L));
        LongVector b3 = LongVector.fromArray(S, b, bo + 3 * L + p * (4 * L));
        LongVector x0 = LongVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.mul(b0).add(c00);
        c01 = x0.mul(b1).add(c01);
        c02 = x0.mul(b2).add(c02);
        c03 = x0.mul(b3).add(c03);
        LongVector x1 = LongVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.mul(b0).add(c10);
        c11 = x1.mul(b1).add(c11);
        c12 = x1.mul(b2).add(c12);
        c13 = x1.mul(b3).add(c13);
        LongVector x2 = LongVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.mul(b0).add(c20);
        c21 = x2.mul(b1).add(c21);
        c22 = x2.mul(b2).add(c22);
        c23 = x2.mul(b3).add(c23);
        LongVector x3 = LongVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.mul(b0).add(c30);
        c31 = x3.mul(b1).add(c31);
        c32 = x3.mul(b2).add(c32);
        c33 = x3.mul(b3).add(c33);
        LongVector x4 = LongVector.broadcast(S, a[ao + 4 * WideTile.STRIDE + p]);
        c40 = x4.mul(b0).add(c40);
        c41 = x4.mul(b1).add(c41);
        c42 = x4.mul(b2).add(c42);
        c43 = x4.mul(b3).add(c43);
        LongVector x5 = LongVector.broadcast(S, a[ao + 5 * WideTile.STRIDE + p]);
        c50 = x5.mul(b0).add(c50);
        c51 = x5.mul(b1).add(c51);
        c52 = x5.mul(b2).add(c52);
        c53 = x5.mul(b3).add(c53);
      }
      long[] c = (long[]) t.c;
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
      long[] a = (long[]) t.a, b = (long[]) t.b, init = (long[]) t.init;
      LongVector c00 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      LongVector c01 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 1 * L);
      LongVector c10 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      LongVector c11 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 1 * L);
      LongVector c20 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      LongVector c21 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 1 * L);
      LongVector c30 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      LongVector c31 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 1 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        LongVector b0 = LongVector.fromArray(S, b, bo + 0 * L + p * (2 * L));
        LongVector b1 = LongVector.fromArray(S, b, bo + 1 * L + p * (2 * L));
        LongVector x0 = LongVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.mul(b0).add(c00);
        c01 = x0.mul(b1).add(c01);
        LongVector x1 = LongVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.mul(b0).add(c10);
        c11 = x1.mul(b1).add(c11);
        LongVector x2 = LongVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.mul(b0).add(c20);
        c21 = x2.mul(b1).add(c21);
        LongVector x3 = LongVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.mul(b0).add(c30);
        c31 = x3.mul(b1).add(c31);
      }
      long[] c = (long[]) t.c;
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
      long[] a = (long[]) t.a, b = (long[]) t.b, init = (long[]) t.init;
      LongVector c00 = LongVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      LongVector c10 = LongVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      LongVector c20 = LongVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      LongVector c30 = LongVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      LongVector c40 = LongVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 0 * L);
      LongVector c50 = LongVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 0 * L);
      LongVector c60 = LongVector.fromArray(S, init, t.initOffset + 6 * t.initStride + 0 * L);
      LongVector c70 = LongVector.fromArray(S, init, t.initOffset + 7 * t.initStride + 0 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        LongVector b0 = LongVector.fromArray(S, b, bo + 0 * L + p * (1 * L));
        LongVector x0 = LongVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.mul(b0).add(c00);
        LongVector x1 = LongVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.mul(b0).add(c10);
        LongVector x2 = LongVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.mul(b0).add(c20);
        LongVector x3 = LongVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.mul(b0).add(c30);
        LongVector x4 = LongVector.broadcast(S, a[ao + 4 * WideTile.STRIDE + p]);
        c40 = x4.mul(b0).add(c40);
        LongVector x5 = LongVector.broadcast(S, a[ao + 5 * WideTile.STRIDE + p]);
        c50 = x5.mul(b0).add(c50);
        LongVector x6 = LongVector.broadcast(S, a[ao + 6 * WideTile.STRIDE + p]);
        c60 = x6.mul(b0).add(c60);
        LongVector x7 = LongVector.broadcast(S, a[ao + 7 * WideTile.STRIDE + p]);
        c70 = x7.mul(b0).add(c70);
      }
      long[] c = (long[]) t.c;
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
