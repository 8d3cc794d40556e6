package dev.millrace.cpu.fourier;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.jit.VectorSupport;
import java.util.function.IntConsumer;

/**
 * The passes of a transform in plain Java, and the choice between them and {@link
 * VectorButterflies}, which give the same bits.
 */
final class Butterflies {
  static final int LANES = Math.max(1, VectorSupport.vectorBits() / Double.SIZE);
  private static final PassWarmUp TWO = new PassWarmUp(2);
  private static final PassWarmUp FOUR = new PassWarmUp(4);
  private static final PassWarmUp ODD = new PassWarmUp(3);
  private static final MirrorWarmUp MIRROR = new MirrorWarmUp();

  private Butterflies() {}

  /** Splits each of {@code stride} interleaved sequences in x into {@code radix} of them in y. */
  static void pass(int radix, int stride, Roots roots, Sequences x, Sequences y) {
    PassWarmUp loop = radix == 4 ? FOUR : radix == 2 ? TWO : ODD;
    int part = x.re.length / radix;
    if (stride * x.lanes % LANES == 0 && loop.usesVectors(2L * x.re.length)) {
      VectorButterflies.pass(radix, part, stride, roots, x, y);
    } else {
      plainPass(radix, part, stride, roots, x, y);
    }
  }

  static void plainPass(int radix, int part, int stride, Roots roots, Sequences x, Sequences y) {
    switch (radix) {
      case 4 -> passOfFour(part, stride, roots, x, y);
      case 2 -> passOfTwo(part, stride, roots, x, y);
      default -> passOfOdd(radix, part, stride, roots, x, y);
    }
  }

  private static void passOfTwo(int half, int stride, Roots roots, Sequences x, Sequences y) {
    double[] xr = x.re;
    double[] xi = x.im;
    int span = stride * x.lanes;
    for (int a = 0, p = 0, first = 0; a < half; a++) {
      if (a == first + span) {
        first = a;
        p += stride;
      }
      int to = a + first;
      y.re[to] = xr[a] + xr[a + half];
      y.im[to] = xi[a] + xi[a + half];
      rotate(xr[a] - xr[a + half], xi[a] - xi[a + half], roots, p, y, to + span);
    }
  }

  private static void passOfFour(int quarter, int stride, Roots roots, Sequences x, Sequences y) {
    double[] xr = x.re;
    double[] xi = x.im;
    int span = stride * x.lanes;
    for (int a = 0, p = 0, first = 0; a < quarter; a++) {
      if (a == first + span) {
        first = a;
        p += stride;
      }
      int b = a + quarter;
      int c = b + quarter;
      int d = c + quarter;
      int to = a + 3 * first;
      double evenSumRe = xr[a] + xr[c];
      double evenSumIm = xi[a] + xi[c];
      double evenGapRe = xr[a] - xr[c];
      double evenGapIm = xi[a] - xi[c];
      double oddSumRe = xr[b] + xr[d];
      double oddSumIm = xi[b] + xi[d];
      double oddGapRe = xr[b] - xr[d];
      double oddGapIm = xi[b] - xi[d];
      y.re[to] = evenSumRe + oddSumRe;
      y.im[to] = evenSumIm + oddSumIm;
      rotate(evenGapRe + oddGapIm, evenGapIm - oddGapRe, roots, p, y, to + span);
      rotate(evenSumRe - oddSumRe, evenSumIm - oddSumIm, roots, 2 * p, y, to + 2 * span);
      rotate(evenGapRe - oddGapIm, evenGapIm + oddGapRe, roots, 3 * p, y, to + 3 * span);
    }
  }

  /** Outputs k and radix - k share their products, since their roots are conjugates. */
  private static void passOfOdd(
      int radix, int part, int stride, Roots roots, Sequences x, Sequences y) {
    double[] xr = x.re;
    double[] xi = x.im;
    int span = stride * x.lanes;
    int step = part / x.lanes;
    for (int a = 0, p = 0, first = 0; a < part; a++) {
      if (a == first + span) {
        first = a;
        p += stride;
      }
      int to = a + (radix - 1) * first;
      for (int k = 0; k <= radix / 2; k++) {
        double evenRe = xr[a];
        double evenIm = xi[a];
        double oddRe = 0;
        double oddIm = 0;
        for (int j = 1, turn = k; j <= radix / 2; j++, turn += turn + k >= radix ? k - radix : k) {
          int near = a + j * part;
          int far = a + (radix - j) * part;
          evenRe += (xr[near] + xr[far]) * roots.re[turn * step];
          evenIm += (xi[near] + xi[far]) * roots.re[turn * step];
          oddRe -= (xi[near] - xi[far]) * roots.im[turn * step];
          oddIm += (xr[near] - xr[far]) * roots.im[turn * step];
        }
        rotate(evenRe + oddRe, evenIm + oddIm, roots, k * p, y, to + k * span);
        if (k > 0) {
          int other = radix - k;
          rotate(evenRe - oddRe, evenIm - oddIm, roots, other * p, y, to + other * span);
        }
      }
    }
  }

  private static void rotate(double re, double im, Roots roots, int root, Sequences y, int at) {
    y.re[at] = re * roots.re[root] - im * roots.im[root];
    y.im[at] = re * roots.im[root] + im * roots.re[root];
  }

  /**
   * Turns the transform of packed real samples into their spectrum, or if {@code inverse} the
   * spectrum into twice that transform. Each element comes from itself and its mirror image.
   */
  static void combineMirrored(Roots roots, boolean inverse, Sequences x, Sequences y) {
    int count = y.re.length / y.lanes;
    double sign = inverse ? -1 : 1;
    double scale = inverse ? 1 : 0.5;
    if (x.lanes % LANES == 0 && MIRROR.usesVectors(2L * y.re.length)) {
      VectorButterflies.combineMirrored(count, roots, sign, scale, x, y);
    } else {
      plainCombineMirrored(count, roots, sign, scale, x, y);
    }
  }

  static void plainCombineMirrored(
      int count, Roots roots, double sign, double scale, Sequences x, Sequences y) {
    int lanes = x.lanes;
    int last = (roots.re.length - 1) * lanes;
    for (int k = 0; k < count; k++) {
      int to = k * lanes;
      int near = to == x.re.length ? 0 : to;
      int far = last - to == x.re.length ? 0 : last - to;
      double cos = sign * roots.re[k];
      double sin = roots.im[k];
      for (int lane = 0; lane < lanes; lane++, near++, far++, to++) {
        double gapRe = x.re[near] - x.re[far];
        double gapIm = x.im[near] + x.im[far];
        y.re[to] = (x.re[near] + x.re[far] + gapIm * cos + gapRe * sin) * scale;
        y.im[to] = (x.im[near] - x.im[far] - gapRe * cos + gapIm * sin) * scale;
      }
    }
  }

  private static final class PassWarmUp extends TimedCalls {
    private final int radix;

    PassWarmUp(int radix) {
      this.radix = radix;
    }

    @Override
    protected IntConsumer script() {
      var roots = new Roots(20, 20);
      var x = new Sequences(20, LANES);
      var y = new Sequences(20, LANES);
      return turn -> {
        int used = radix == 3 && turn % 2 == 0 ? 5 : radix;
        int part = turn == 0 ? 0 : (used == 5 ? 2 : 4) * LANES;
        VectorButterflies.pass(used, part, 1 + turn % 2, roots, x, y);
      };
    }
  }

  private static final class MirrorWarmUp extends TimedCalls {
    @Override
    protected IntConsumer script() {
      var roots = new Roots(8, 5);
      var x = new Sequences(4, 2 * LANES);
      var y = new Sequences(5, 2 * LANES);
      return turn -> VectorButterflies.combineMirrored(turn == 0 ? 0 : 5, roots, 1, 1, x, y);
    }
  }
}
