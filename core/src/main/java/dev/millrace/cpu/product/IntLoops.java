package dev.millrace.cpu.product;

import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** The loops of products of int values, as written by ElementLoopsGenerator.java. */
@SuppressWarnings("all")
final class IntLoops extends ElementLoops {
  static final ElementLoops INSTANCE = new IntLoops();

  private IntLoops() {
    super(4);
  }

  private static int fma(int a, int b, int c) {
    return a * b + c;
  }

  @Override
  Object allocate(int length) {
    return new int[length];
  }

  @Override
  void copy(Object source, int from, Object target, int to, int count) {
    System.arraycopy((int[]) source, from, (int[]) target, to, count);
  }

  @Override
  void gather(
      Object source, int base, Axis axis, int first, int count, Object target, int at, int step) {
    int[] from = (int[]) source, to = (int[]) target;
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
    int[] values = (int[]) array;
    for (int i = from; i < to; i++) {
      values[i] = -values[i];
    }
  }

  @Override
  void addRows(Object weights, int at, Object[] rows, int count, Object target, int width) {
    int[] a = (int[]) weights, sums = (int[]) target;
    if (count == 4) {
      int a0 = a[at], a1 = a[at + 1], a2 = a[at + 2], a3 = a[at + 3];
      int[] b0 = (int[]) rows[0], b1 = (int[]) rows[1];
      int[] b2 = (int[]) rows[2], b3 = (int[]) rows[3];
      for (int j = 0; j < width; j++) {
        sums[j] = fma(a3, b3[j], fma(a2, b2[j], fma(a1, b1[j], fma(a0, b0[j], sums[j]))));
      }
      return;
    }
    for (int p = 0; p < count; p++) {
      int weight = a[at + p];
      int[] b = (int[]) rows[p];
      for (int j = 0; j < width; j++) {
        sums[j] = fma(weight, b[j], sums[j]);
      }
    }
  }

  @Override
  void multiplyFourRows(WideProducts job, int matrix, int row) {
    int[] a = (int[]) job.left, b = (int[]) job.right, c = (int[]) job.result;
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
      int s0 = 0, s1 = 0, s2 = 0, s3 = 0;
      if (job.accumulates) {
        s0 = c[c0 + j];
        s1 = c[c1 + j];
        s2 = c[c2 + j];
        s3 = c[c3 + j];
      }
      for (int p = 0, column = base + job.b.columns().offset(j); p < depth; p++) {
        int term = b[column + bRows.offset(p)];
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
    private static final VectorSpecies<Integer> S = VectorFloats.S.withLanes(int.class);
    private static final int L = S.length();
    
    static void tile4(WideTile.Operands t) {
      if (t.depth == 0) return;
      int[] a = (int[]) t.a, b = (int[]) t.b, init = (int[]) t.init;
      IntVector c00 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      IntVector c01 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 1 * L);
      IntVector c02 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 2 * L);
      IntVector c03 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 3 * L);
      IntVector c10 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      IntVector c11 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 1 * L);
      IntVector c12 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 2 * L);
      IntVector c13 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 3 * L);
      IntVector c20 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      IntVector c21 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 1 * L);
      IntVector c22 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 2 * L);
      IntVector c23 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 3 * L);
      IntVector c30 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      IntVector c31 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 1 * L);
      IntVector c32 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 2 * L);
      IntVector c33 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 3 * L);
      IntVector c40 = IntVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 0 * L);
      IntVector c41 = IntVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 1 * L);
      IntVector c42 = IntVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 2 * L);
      IntVector c43 = IntVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 3 * L);
      IntVector c50 = IntVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 0 * L);
      IntVector c51 = IntVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 1 * L);
      IntVector c52 = IntVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 2 * L);
      IntVector c53 = IntVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 3 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        IntVector b0 = IntVector.fromArray(S, b, bo + 0 * L + p * (4 * L));
        IntVector b1 = IntVector.fromArray(S, b, bo + 1 * L + p * (4 * L));
        IntVector b2 = IntVector.fromArray(S, b, bo + 2 * L + p * (4 * L));
        IntVector b3 = IntVector.fromArray(S, b, bo + 3 * L + p * (4 * L));
        IntVector x0 = IntVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.mul(b0).add(c00);
        c01 = x0.mul(b1).add(c01);
        c02 = x0.mul(b2).add(c02);
        c03 = x0.mul(b3).add(c03);
        IntVector x1 = IntVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.mul(b0).add(c10);
        c11 = x1.mul(b1).add(c11);
        c12 = x1.mul(b2).add(c12);
        c13 = x1.mul(b3).add(c13);
        IntVector x2 = IntVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.mul(b0).add(c20);
        c21 = x2.mul(b1).add(c21);
        c22 = x2.mul(b2).add(c22);
        c23 = x2.mul(b3).add(c23);
        IntVector x3 = IntVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.mul(b0).add(c30);
        c31 = x3.mul(b1).add(c31);
        c32 = x3.mul(b2).add(c32);
        c33 = x3.mul(b3).add(c33);
        IntVector x4 = IntVector.broadcast(S, a[ao + 4 * WideTile.STRIDE + p]);
        c40 = x4.mul(b0).add(c40);
        c41 = x4.mul(b1).add(c41);
        c42 = x4.mul(b2).add(c42);
        c43 = x4.mul(b3).add(c43);
        IntVector x5 = IntVector.broadcast(S, a[ao + 5 * WideTile.STRIDE + p]);
        c50 = x5.mul(b0).add(c50);
        c51 = x5.mul(b1).add(c51);
        c52 = x5.mul(b2).add(c52);
        c53 = x5.mul(b3).add(c53);
      }
      int[] c = (int[]) t.c;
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
      int[] a = (int[]) t.a, b = (int[]) t.b, init = (int[]) t.init;
      IntVector c00 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      IntVector c01 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 1 * L);
      IntVector c10 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      IntVector c11 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 1 * L);
      IntVector c20 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      IntVector c21 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 1 * L);
      IntVector c30 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      IntVector c31 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 1 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        IntVector b0 = IntVector.fromArray(S, b, bo + 0 * L + p * (2 * L));
        IntVector b1 = IntVector.fromArray(S, b, bo + 1 * L + p * (2 * L));
        IntVector x0 = IntVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.mul(b0).add(c00);
        c01 = x0.mul(b1).add(c01);
        IntVector x1 = IntVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.mul(b0).add(c10);
        c11 = x1.mul(b1).add(c11);
        IntVector x2 = IntVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.mul(b0).add(c20);
        c21 = x2.mul(b1).add(c21);
        IntVector x3 = IntVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.mul(b0).add(c30);
        c31 = x3.mul(b1).add(c31);
      }
      int[] c = (int[]) t.c;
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
      int[] a = (int[]) t.a, b = (int[]) t.b, init = (int[]) t.init;
      IntVector c00 = IntVector.fromArray(S, init, t.initOffset + 0 * t.initStride + 0 * L);
      IntVector c10 = IntVector.fromArray(S, init, t.initOffset + 1 * t.initStride + 0 * L);
      IntVector c20 = IntVector.fromArray(S, init, t.initOffset + 2 * t.initStride + 0 * L);
      IntVector c30 = IntVector.fromArray(S, init, t.initOffset + 3 * t.initStride + 0 * L);
      IntVector c40 = IntVector.fromArray(S, init, t.initOffset + 4 * t.initStride + 0 * L);
      IntVector c50 = IntVector.fromArray(S, init, t.initOffset + 5 * t.initStride + 0 * L);
      IntVector c60 = IntVector.fromArray(S, init, t.initOffset + 6 * t.initStride + 0 * L);
      IntVector c70 = IntVector.fromArray(S, init, t.initOffset + 7 * t.initStride + 0 * L);
      for (int p = 0, ao = t.aOffset, bo = t.bOffset, depth = t.depth; p < depth; p++) {
        IntVector b0 = IntVector.fromArray(S, b, bo + 0 * L + p * (1 * L));
        IntVector x0 = IntVector.broadcast(S, a[ao + 0 * WideTile.STRIDE + p]);
        c00 = x0.mul(b0).add(c00);
        IntVector x1 = IntVector.broadcast(S, a[ao + 1 * WideTile.STRIDE + p]);
        c10 = x1.mul(b0).add(c10);
        IntVector x2 = IntVector.broadcast(S, a[ao + 2 * WideTile.STRIDE + p]);
        c20 = x2.mul(b0).add(c20);
        IntVector x3 = IntVector.broadcast(S, a[ao + 3 * WideTile.STRIDE + p]);
        c30 = x3.mul(b0).add(c30);
        IntVector x4 = IntVector.broadcast(S, a[ao + 4 * WideTile.STRIDE + p]);
        c40 = x4.mul(b0).add(c40);
        IntVector x5 = IntVector.broadcast(S, a[ao + 5 * WideTile.STRIDE + p]);
        c50 = x5.mul(b0).add(c50);
        IntVector x6 = IntVector.broadcast(S, a[ao + 6 * WideTile.STRIDE + p]);
        c60 = x6.mul(b0).add(c60);
        IntVector x7 = IntVector.broadcast(S, a[ao + 7 * WideTile.STRIDE + p]);
        c70 = x7.mul(b0).add(c70);
      }
      int[] c = (int[]) t.c;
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
