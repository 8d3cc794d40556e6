package dev.millrace.simd;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * The micro-kernels of a matrix product: each keeps a tile of C in registers.
 *
 * <p>The code is flat because C2 boxes vectors that pass through helpers, and has no branches
 * because the first use of one would throw the compiled method away. Edges need neither masks nor
 * copies: rows past the last repeat the last, and the last vector of a row overlaps the one before
 * it, so some sums are merely computed and stored twice.
 */
final class VectorTiles {
  private static final VectorSpecies<Float> S = VectorDenseLoops.S;
  private static final int L = S.length();

  private VectorTiles() {}

  static void multiply(Panel t) {
    int vectors = Math.ceilDiv(t.width, L);
    int usual = Tiling.height(t.width);
    boolean strided = t.aDepthStride != 1;
    for (int row = 0, height; row < t.rows; row += height) {
      int ao = t.aOffset + row * t.aRowStride;
      int io = t.initOffset + row * t.initStride;
      int co = t.cOffset + row * t.cStride;
      int left = t.rows - row;
      height = t.tall && (left > 8 || left == 5 || left == 6) ? 6 : usual;
      switch (strided ? -vectors : height == 6 ? 6 : vectors) {
        case 6 -> tile6x4(t, ao, io, co, left - 1);
        case 4 -> tile4x4(t, ao, io, co, left - 1);
        case 2 -> tile5x2(t, ao, io, co, left - 1);
        case 1 -> tile8x1(t, ao, io, co, left - 1);
        case -4 -> strided4x4(t, ao, io, co, left - 1);
        case -2 -> strided5x2(t, ao, io, co, left - 1);
        default -> strided8x1(t, ao, io, co, left - 1);
      }
    }
  }

  /** A few percent faster than {@link #tile4x4}, but takes C2 twice as long. */
  private static void tile6x4(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int last = t.width - L;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    FloatVector c01 = FloatVector.fromArray(S, init, at + L);
    FloatVector c02 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c03 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    FloatVector c11 = FloatVector.fromArray(S, init, at + L);
    FloatVector c12 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c13 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    FloatVector c21 = FloatVector.fromArray(S, init, at + L);
    FloatVector c22 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c23 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    FloatVector c31 = FloatVector.fromArray(S, init, at + L);
    FloatVector c32 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c33 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(4, lastRow) * t.initStride;
    FloatVector c40 = FloatVector.fromArray(S, init, at);
    FloatVector c41 = FloatVector.fromArray(S, init, at + L);
    FloatVector c42 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c43 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(5, lastRow) * t.initStride;
    FloatVector c50 = FloatVector.fromArray(S, init, at);
    FloatVector c51 = FloatVector.fromArray(S, init, at + L);
    FloatVector c52 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c53 = FloatVector.fromArray(S, init, at + last);
    int a1 = ao + Math.min(1, lastRow) * t.aRowStride;
    int a2 = ao + Math.min(2, lastRow) * t.aRowStride;
    int a3 = ao + Math.min(3, lastRow) * t.aRowStride;
    int a4 = ao + Math.min(4, lastRow) * t.aRowStride;
    int a5 = ao + Math.min(5, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    for (int p = 0, depth = t.depth; p < depth; p++) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * (4 * L));
      FloatVector b1 = FloatVector.fromArray(S, b, bo + L + p * (4 * L));
      FloatVector b2 = FloatVector.fromArray(S, b, bo + 2 * L + p * (4 * L));
      FloatVector b3 = FloatVector.fromArray(S, b, bo + last + p * (4 * L));
      FloatVector x = FloatVector.broadcast(S, a[ao + p]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      c02 = x.fma(b2, c02);
      c03 = x.fma(b3, c03);
      x = FloatVector.broadcast(S, a[a1 + p]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      c12 = x.fma(b2, c12);
      c13 = x.fma(b3, c13);
      x = FloatVector.broadcast(S, a[a2 + p]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      c22 = x.fma(b2, c22);
      c23 = x.fma(b3, c23);
      x = FloatVector.broadcast(S, a[a3 + p]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      c32 = x.fma(b2, c32);
      c33 = x.fma(b3, c33);
      x = FloatVector.broadcast(S, a[a4 + p]);
      c40 = x.fma(b0, c40);
      c41 = x.fma(b1, c41);
      c42 = x.fma(b2, c42);
      c43 = x.fma(b3, c43);
      x = FloatVector.broadcast(S, a[a5 + p]);
      c50 = x.fma(b0, c50);
      c51 = x.fma(b1, c51);
      c52 = x.fma(b2, c52);
      c53 = x.fma(b3, c53);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    c01.blend(low, c01.lt(low)).blend(high, high.lt(c01)).intoArray(c, at + L);
    c02.blend(low, c02.lt(low)).blend(high, high.lt(c02)).intoArray(c, at + 2 * L);
    c03.blend(low, c03.lt(low)).blend(high, high.lt(c03)).intoArray(c, at + last);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    c11.blend(low, c11.lt(low)).blend(high, high.lt(c11)).intoArray(c, at + L);
    c12.blend(low, c12.lt(low)).blend(high, high.lt(c12)).intoArray(c, at + 2 * L);
    c13.blend(low, c13.lt(low)).blend(high, high.lt(c13)).intoArray(c, at + last);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    c21.blend(low, c21.lt(low)).blend(high, high.lt(c21)).intoArray(c, at + L);
    c22.blend(low, c22.lt(low)).blend(high, high.lt(c22)).intoArray(c, at + 2 * L);
    c23.blend(low, c23.lt(low)).blend(high, high.lt(c23)).intoArray(c, at + last);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    c31.blend(low, c31.lt(low)).blend(high, high.lt(c31)).intoArray(c, at + L);
    c32.blend(low, c32.lt(low)).blend(high, high.lt(c32)).intoArray(c, at + 2 * L);
    c33.blend(low, c33.lt(low)).blend(high, high.lt(c33)).intoArray(c, at + last);
    at = co + Math.min(4, lastRow) * t.cStride;
    c40.blend(low, c40.lt(low)).blend(high, high.lt(c40)).intoArray(c, at);
    c41.blend(low, c41.lt(low)).blend(high, high.lt(c41)).intoArray(c, at + L);
    c42.blend(low, c42.lt(low)).blend(high, high.lt(c42)).intoArray(c, at + 2 * L);
    c43.blend(low, c43.lt(low)).blend(high, high.lt(c43)).intoArray(c, at + last);
    at = co + Math.min(5, lastRow) * t.cStride;
    c50.blend(low, c50.lt(low)).blend(high, high.lt(c50)).intoArray(c, at);
    c51.blend(low, c51.lt(low)).blend(high, high.lt(c51)).intoArray(c, at + L);
    c52.blend(low, c52.lt(low)).blend(high, high.lt(c52)).intoArray(c, at + 2 * L);
    c53.blend(low, c53.lt(low)).blend(high, high.lt(c53)).intoArray(c, at + last);
  }

  /** Needs 32 registers. */
  private static void tile4x4(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int last = t.width - L;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    FloatVector c01 = FloatVector.fromArray(S, init, at + L);
    FloatVector c02 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c03 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    FloatVector c11 = FloatVector.fromArray(S, init, at + L);
    FloatVector c12 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c13 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    FloatVector c21 = FloatVector.fromArray(S, init, at + L);
    FloatVector c22 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c23 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    FloatVector c31 = FloatVector.fromArray(S, init, at + L);
    FloatVector c32 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c33 = FloatVector.fromArray(S, init, at + last);
    int a1 = ao + Math.min(1, lastRow) * t.aRowStride;
    int a2 = ao + Math.min(2, lastRow) * t.aRowStride;
    int a3 = ao + Math.min(3, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    for (int p = 0, depth = t.depth; p < depth; p++) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * (4 * L));
      FloatVector b1 = FloatVector.fromArray(S, b, bo + L + p * (4 * L));
      FloatVector b2 = FloatVector.fromArray(S, b, bo + 2 * L + p * (4 * L));
      FloatVector b3 = FloatVector.fromArray(S, b, bo + last + p * (4 * L));
      FloatVector x = FloatVector.broadcast(S, a[ao + p]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      c02 = x.fma(b2, c02);
      c03 = x.fma(b3, c03);
      x = FloatVector.broadcast(S, a[a1 + p]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      c12 = x.fma(b2, c12);
      c13 = x.fma(b3, c13);
      x = FloatVector.broadcast(S, a[a2 + p]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      c22 = x.fma(b2, c22);
      c23 = x.fma(b3, c23);
      x = FloatVector.broadcast(S, a[a3 + p]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      c32 = x.fma(b2, c32);
      c33 = x.fma(b3, c33);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    c01.blend(low, c01.lt(low)).blend(high, high.lt(c01)).intoArray(c, at + L);
    c02.blend(low, c02.lt(low)).blend(high, high.lt(c02)).intoArray(c, at + 2 * L);
    c03.blend(low, c03.lt(low)).blend(high, high.lt(c03)).intoArray(c, at + last);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    c11.blend(low, c11.lt(low)).blend(high, high.lt(c11)).intoArray(c, at + L);
    c12.blend(low, c12.lt(low)).blend(high, high.lt(c12)).intoArray(c, at + 2 * L);
    c13.blend(low, c13.lt(low)).blend(high, high.lt(c13)).intoArray(c, at + last);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    c21.blend(low, c21.lt(low)).blend(high, high.lt(c21)).intoArray(c, at + L);
    c22.blend(low, c22.lt(low)).blend(high, high.lt(c22)).intoArray(c, at + 2 * L);
    c23.blend(low, c23.lt(low)).blend(high, high.lt(c23)).intoArray(c, at + last);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    c31.blend(low, c31.lt(low)).blend(high, high.lt(c31)).intoArray(c, at + L);
    c32.blend(low, c32.lt(low)).blend(high, high.lt(c32)).intoArray(c, at + 2 * L);
    c33.blend(low, c33.lt(low)).blend(high, high.lt(c33)).intoArray(c, at + last);
  }

  /** The largest tile that C2 reliably fits in 16 registers. */
  private static void tile5x2(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int last = t.width - L;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    FloatVector c01 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    FloatVector c11 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    FloatVector c21 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    FloatVector c31 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(4, lastRow) * t.initStride;
    FloatVector c40 = FloatVector.fromArray(S, init, at);
    FloatVector c41 = FloatVector.fromArray(S, init, at + last);
    int a1 = ao + Math.min(1, lastRow) * t.aRowStride;
    int a2 = ao + Math.min(2, lastRow) * t.aRowStride;
    int a3 = ao + Math.min(3, lastRow) * t.aRowStride;
    int a4 = ao + Math.min(4, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    for (int p = 0, depth = t.depth; p < depth; p++) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * (2 * L));
      FloatVector b1 = FloatVector.fromArray(S, b, bo + last + p * (2 * L));
      FloatVector x = FloatVector.broadcast(S, a[ao + p]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      x = FloatVector.broadcast(S, a[a1 + p]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      x = FloatVector.broadcast(S, a[a2 + p]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      x = FloatVector.broadcast(S, a[a3 + p]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      x = FloatVector.broadcast(S, a[a4 + p]);
      c40 = x.fma(b0, c40);
      c41 = x.fma(b1, c41);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    c01.blend(low, c01.lt(low)).blend(high, high.lt(c01)).intoArray(c, at + last);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    c11.blend(low, c11.lt(low)).blend(high, high.lt(c11)).intoArray(c, at + last);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    c21.blend(low, c21.lt(low)).blend(high, high.lt(c21)).intoArray(c, at + last);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    c31.blend(low, c31.lt(low)).blend(high, high.lt(c31)).intoArray(c, at + last);
    at = co + Math.min(4, lastRow) * t.cStride;
    c40.blend(low, c40.lt(low)).blend(high, high.lt(c40)).intoArray(c, at);
    c41.blend(low, c41.lt(low)).blend(high, high.lt(c41)).intoArray(c, at + last);
  }

  /** For an odd vector of columns. */
  private static void tile8x1(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(4, lastRow) * t.initStride;
    FloatVector c40 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(5, lastRow) * t.initStride;
    FloatVector c50 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(6, lastRow) * t.initStride;
    FloatVector c60 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(7, lastRow) * t.initStride;
    FloatVector c70 = FloatVector.fromArray(S, init, at);
    int a1 = ao + Math.min(1, lastRow) * t.aRowStride;
    int a2 = ao + Math.min(2, lastRow) * t.aRowStride;
    int a3 = ao + Math.min(3, lastRow) * t.aRowStride;
    int a4 = ao + Math.min(4, lastRow) * t.aRowStride;
    int a5 = ao + Math.min(5, lastRow) * t.aRowStride;
    int a6 = ao + Math.min(6, lastRow) * t.aRowStride;
    int a7 = ao + Math.min(7, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    for (int p = 0, depth = t.depth; p < depth; p++) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * L);
      FloatVector x = FloatVector.broadcast(S, a[ao + p]);
      c00 = x.fma(b0, c00);
      x = FloatVector.broadcast(S, a[a1 + p]);
      c10 = x.fma(b0, c10);
      x = FloatVector.broadcast(S, a[a2 + p]);
      c20 = x.fma(b0, c20);
      x = FloatVector.broadcast(S, a[a3 + p]);
      c30 = x.fma(b0, c30);
      x = FloatVector.broadcast(S, a[a4 + p]);
      c40 = x.fma(b0, c40);
      x = FloatVector.broadcast(S, a[a5 + p]);
      c50 = x.fma(b0, c50);
      x = FloatVector.broadcast(S, a[a6 + p]);
      c60 = x.fma(b0, c60);
      x = FloatVector.broadcast(S, a[a7 + p]);
      c70 = x.fma(b0, c70);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    at = co + Math.min(4, lastRow) * t.cStride;
    c40.blend(low, c40.lt(low)).blend(high, high.lt(c40)).intoArray(c, at);
    at = co + Math.min(5, lastRow) * t.cStride;
    c50.blend(low, c50.lt(low)).blend(high, high.lt(c50)).intoArray(c, at);
    at = co + Math.min(6, lastRow) * t.cStride;
    c60.blend(low, c60.lt(low)).blend(high, high.lt(c60)).intoArray(c, at);
    at = co + Math.min(7, lastRow) * t.cStride;
    c70.blend(low, c70.lt(low)).blend(high, high.lt(c70)).intoArray(c, at);
  }

  /** As {@link #tile4x4} for a transposed A, whose bounds checks stay in the loop. */
  private static void strided4x4(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int last = t.width - L;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    FloatVector c01 = FloatVector.fromArray(S, init, at + L);
    FloatVector c02 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c03 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    FloatVector c11 = FloatVector.fromArray(S, init, at + L);
    FloatVector c12 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c13 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    FloatVector c21 = FloatVector.fromArray(S, init, at + L);
    FloatVector c22 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c23 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    FloatVector c31 = FloatVector.fromArray(S, init, at + L);
    FloatVector c32 = FloatVector.fromArray(S, init, at + 2 * L);
    FloatVector c33 = FloatVector.fromArray(S, init, at + last);
    int a1 = Math.min(1, lastRow) * t.aRowStride;
    int a2 = Math.min(2, lastRow) * t.aRowStride;
    int a3 = Math.min(3, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    int step = t.aDepthStride;
    for (int p = 0, k = ao, depth = t.depth; p < depth; p++, k += step) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * (4 * L));
      FloatVector b1 = FloatVector.fromArray(S, b, bo + L + p * (4 * L));
      FloatVector b2 = FloatVector.fromArray(S, b, bo + 2 * L + p * (4 * L));
      FloatVector b3 = FloatVector.fromArray(S, b, bo + last + p * (4 * L));
      FloatVector x = FloatVector.broadcast(S, a[k]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      c02 = x.fma(b2, c02);
      c03 = x.fma(b3, c03);
      x = FloatVector.broadcast(S, a[a1 + k]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      c12 = x.fma(b2, c12);
      c13 = x.fma(b3, c13);
      x = FloatVector.broadcast(S, a[a2 + k]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      c22 = x.fma(b2, c22);
      c23 = x.fma(b3, c23);
      x = FloatVector.broadcast(S, a[a3 + k]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      c32 = x.fma(b2, c32);
      c33 = x.fma(b3, c33);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    c01.blend(low, c01.lt(low)).blend(high, high.lt(c01)).intoArray(c, at + L);
    c02.blend(low, c02.lt(low)).blend(high, high.lt(c02)).intoArray(c, at + 2 * L);
    c03.blend(low, c03.lt(low)).blend(high, high.lt(c03)).intoArray(c, at + last);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    c11.blend(low, c11.lt(low)).blend(high, high.lt(c11)).intoArray(c, at + L);
    c12.blend(low, c12.lt(low)).blend(high, high.lt(c12)).intoArray(c, at + 2 * L);
    c13.blend(low, c13.lt(low)).blend(high, high.lt(c13)).intoArray(c, at + last);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    c21.blend(low, c21.lt(low)).blend(high, high.lt(c21)).intoArray(c, at + L);
    c22.blend(low, c22.lt(low)).blend(high, high.lt(c22)).intoArray(c, at + 2 * L);
    c23.blend(low, c23.lt(low)).blend(high, high.lt(c23)).intoArray(c, at + last);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    c31.blend(low, c31.lt(low)).blend(high, high.lt(c31)).intoArray(c, at + L);
    c32.blend(low, c32.lt(low)).blend(high, high.lt(c32)).intoArray(c, at + 2 * L);
    c33.blend(low, c33.lt(low)).blend(high, high.lt(c33)).intoArray(c, at + last);
  }

  /** As {@link #tile5x2} for a transposed A. */
  private static void strided5x2(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int last = t.width - L;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    FloatVector c01 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    FloatVector c11 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    FloatVector c21 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    FloatVector c31 = FloatVector.fromArray(S, init, at + last);
    at = io + Math.min(4, lastRow) * t.initStride;
    FloatVector c40 = FloatVector.fromArray(S, init, at);
    FloatVector c41 = FloatVector.fromArray(S, init, at + last);
    int a1 = Math.min(1, lastRow) * t.aRowStride;
    int a2 = Math.min(2, lastRow) * t.aRowStride;
    int a3 = Math.min(3, lastRow) * t.aRowStride;
    int a4 = Math.min(4, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    int step = t.aDepthStride;
    for (int p = 0, k = ao, depth = t.depth; p < depth; p++, k += step) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * (2 * L));
      FloatVector b1 = FloatVector.fromArray(S, b, bo + last + p * (2 * L));
      FloatVector x = FloatVector.broadcast(S, a[k]);
      c00 = x.fma(b0, c00);
      c01 = x.fma(b1, c01);
      x = FloatVector.broadcast(S, a[a1 + k]);
      c10 = x.fma(b0, c10);
      c11 = x.fma(b1, c11);
      x = FloatVector.broadcast(S, a[a2 + k]);
      c20 = x.fma(b0, c20);
      c21 = x.fma(b1, c21);
      x = FloatVector.broadcast(S, a[a3 + k]);
      c30 = x.fma(b0, c30);
      c31 = x.fma(b1, c31);
      x = FloatVector.broadcast(S, a[a4 + k]);
      c40 = x.fma(b0, c40);
      c41 = x.fma(b1, c41);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    c01.blend(low, c01.lt(low)).blend(high, high.lt(c01)).intoArray(c, at + last);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    c11.blend(low, c11.lt(low)).blend(high, high.lt(c11)).intoArray(c, at + last);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    c21.blend(low, c21.lt(low)).blend(high, high.lt(c21)).intoArray(c, at + last);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    c31.blend(low, c31.lt(low)).blend(high, high.lt(c31)).intoArray(c, at + last);
    at = co + Math.min(4, lastRow) * t.cStride;
    c40.blend(low, c40.lt(low)).blend(high, high.lt(c40)).intoArray(c, at);
    c41.blend(low, c41.lt(low)).blend(high, high.lt(c41)).intoArray(c, at + last);
  }

  /** As {@link #tile8x1} for a transposed A. */
  private static void strided8x1(Panel t, int ao, int io, int co, int lastRow) {
    float[] a = t.a;
    float[] b = t.b;
    float[] init = t.init;
    int at = io;
    FloatVector c00 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(1, lastRow) * t.initStride;
    FloatVector c10 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(2, lastRow) * t.initStride;
    FloatVector c20 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(3, lastRow) * t.initStride;
    FloatVector c30 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(4, lastRow) * t.initStride;
    FloatVector c40 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(5, lastRow) * t.initStride;
    FloatVector c50 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(6, lastRow) * t.initStride;
    FloatVector c60 = FloatVector.fromArray(S, init, at);
    at = io + Math.min(7, lastRow) * t.initStride;
    FloatVector c70 = FloatVector.fromArray(S, init, at);
    int a1 = Math.min(1, lastRow) * t.aRowStride;
    int a2 = Math.min(2, lastRow) * t.aRowStride;
    int a3 = Math.min(3, lastRow) * t.aRowStride;
    int a4 = Math.min(4, lastRow) * t.aRowStride;
    int a5 = Math.min(5, lastRow) * t.aRowStride;
    int a6 = Math.min(6, lastRow) * t.aRowStride;
    int a7 = Math.min(7, lastRow) * t.aRowStride;
    int bo = t.bOffset;
    int step = t.aDepthStride;
    for (int p = 0, k = ao, depth = t.depth; p < depth; p++, k += step) {
      FloatVector b0 = FloatVector.fromArray(S, b, bo + p * L);
      FloatVector x = FloatVector.broadcast(S, a[k]);
      c00 = x.fma(b0, c00);
      x = FloatVector.broadcast(S, a[a1 + k]);
      c10 = x.fma(b0, c10);
      x = FloatVector.broadcast(S, a[a2 + k]);
      c20 = x.fma(b0, c20);
      x = FloatVector.broadcast(S, a[a3 + k]);
      c30 = x.fma(b0, c30);
      x = FloatVector.broadcast(S, a[a4 + k]);
      c40 = x.fma(b0, c40);
      x = FloatVector.broadcast(S, a[a5 + k]);
      c50 = x.fma(b0, c50);
      x = FloatVector.broadcast(S, a[a6 + k]);
      c60 = x.fma(b0, c60);
      x = FloatVector.broadcast(S, a[a7 + k]);
      c70 = x.fma(b0, c70);
    }
    float[] c = t.c;
    FloatVector low = FloatVector.broadcast(S, t.low);
    FloatVector high = FloatVector.broadcast(S, t.high);
    at = co;
    c00.blend(low, c00.lt(low)).blend(high, high.lt(c00)).intoArray(c, at);
    at = co + Math.min(1, lastRow) * t.cStride;
    c10.blend(low, c10.lt(low)).blend(high, high.lt(c10)).intoArray(c, at);
    at = co + Math.min(2, lastRow) * t.cStride;
    c20.blend(low, c20.lt(low)).blend(high, high.lt(c20)).intoArray(c, at);
    at = co + Math.min(3, lastRow) * t.cStride;
    c30.blend(low, c30.lt(low)).blend(high, high.lt(c30)).intoArray(c, at);
    at = co + Math.min(4, lastRow) * t.cStride;
    c40.blend(low, c40.lt(low)).blend(high, high.lt(c40)).intoArray(c, at);
    at = co + Math.min(5, lastRow) * t.cStride;
    c50.blend(low, c50.lt(low)).blend(high, high.lt(c50)).intoArray(c, at);
    at = co + Math.min(6, lastRow) * t.cStride;
    c60.blend(low, c60.lt(low)).blend(high, high.lt(c60)).intoArray(c, at);
    at = co + Math.min(7, lastRow) * t.cStride;
    c70.blend(low, c70.lt(low)).blend(high, high.lt(c70)).intoArray(c, at);
  }
}
