package dev.millrace.kernel.signal;

/** Stockham's self-sorting transform, for lengths that have only small prime factors. */
final class MixedRadixFourier implements Fourier {
  private static final int MAX_RADIX = 31;

  private final int length;
  private final double[] rootRe;
  private final double[] rootIm;

  MixedRadixFourier(int length) {
    this.length = length;
    this.rootRe = new double[length];
    this.rootIm = new double[length];
    for (int i = 0; i < length; i++) {
      rootRe[i] = Math.cos(2 * Math.PI * i / length);
      rootIm[i] = -Math.sin(2 * Math.PI * i / length);
    }
  }

  static boolean suits(int length) {
    int rest = length;
    while (rest > 1 && radix(rest) <= MAX_RADIX) {
      rest /= radix(rest);
    }
    return rest == 1;
  }

  private static int radix(int length) {
    int radix = length % 4 == 0 ? 4 : 2;
    while (length % radix != 0 && radix <= MAX_RADIX) {
      radix++;
    }
    return radix;
  }

  @Override
  public double[][] newWorkspace() {
    return new double[2][length];
  }

  @Override
  public void transform(double[] re, double[] im, double[][] workspace) {
    boolean inWorkspace = false;
    for (int stride = 1; stride < length; inWorkspace = !inWorkspace) {
      int radix = radix(length / stride);
      if (inWorkspace) {
        pass(radix, stride, workspace[0], workspace[1], re, im);
      } else {
        pass(radix, stride, re, im, workspace[0], workspace[1]);
      }
      stride *= radix;
    }
    if (inWorkspace) {
      System.arraycopy(workspace[0], 0, re, 0, length);
      System.arraycopy(workspace[1], 0, im, 0, length);
    }
  }

  /** Splits each of {@code stride} interleaved sequences in x into {@code radix} of them in y. */
  private void pass(int radix, int stride, double[] xr, double[] xi, double[] yr, double[] yi) {
    switch (radix) {
      case 4 -> passOfFour(stride, xr, xi, yr, yi);
      case 2 -> passOfTwo(stride, xr, xi, yr, yi);
      default -> passOfOdd(radix, stride, xr, xi, yr, yi);
    }
  }

  private void passOfTwo(int stride, double[] xr, double[] xi, double[] yr, double[] yi) {
    int half = length / 2;
    for (int p = 0; p < half; p += stride) {
      for (int a = p, y = 2 * p; a < p + stride; a++, y++) {
        yr[y] = xr[a] + xr[a + half];
        yi[y] = xi[a] + xi[a + half];
        rotate(xr[a] - xr[a + half], xi[a] - xi[a + half], p, yr, yi, y + stride);
      }
    }
  }

  private void passOfFour(int stride, double[] xr, double[] xi, double[] yr, double[] yi) {
    int quarter = length / 4;
    for (int a = 0, p = 0; a < quarter; a++) {
      if (a == p + stride) {
        p = a;
      }
      int b = a + quarter;
      int c = b + quarter;
      int d = c + quarter;
      int y = a + 3 * p;
      double evenSumRe = xr[a] + xr[c];
      double evenSumIm = xi[a] + xi[c];
      double evenGapRe = xr[a] - xr[c];
      double evenGapIm = xi[a] - xi[c];
      double oddSumRe = xr[b] + xr[d];
      double oddSumIm = xi[b] + xi[d];
      double oddGapRe = xr[b] - xr[d];
      double oddGapIm = xi[b] - xi[d];
      yr[y] = evenSumRe + oddSumRe;
      yi[y] = evenSumIm + oddSumIm;
      rotate(evenGapRe + oddGapIm, evenGapIm - oddGapRe, p, yr, yi, y + stride);
      rotate(evenSumRe - oddSumRe, evenSumIm - oddSumIm, 2 * p, yr, yi, y + 2 * stride);
      rotate(evenGapRe - oddGapIm, evenGapIm + oddGapRe, 3 * p, yr, yi, y + 3 * stride);
    }
  }

  /** Outputs k and radix - k share their products, since their roots are conjugates. */
  private void passOfOdd(
      int radix, int stride, double[] xr, double[] xi, double[] yr, double[] yi) {
    int part = length / radix;
    for (int a = 0; a < part; a++) {
      int p = a - a % stride;
      int y = a + (radix - 1) * p;
      for (int k = 0; k <= radix / 2; k++) {
        double evenRe = xr[a];
        double evenIm = xi[a];
        double oddRe = 0;
        double oddIm = 0;
        for (int j = 1, turn = k; j <= radix / 2; j++, turn += turn + k >= radix ? k - radix : k) {
          int near = a + j * part;
          int far = a + (radix - j) * part;
          evenRe += (xr[near] + xr[far]) * rootRe[turn * part];
          evenIm += (xi[near] + xi[far]) * rootRe[turn * part];
          oddRe -= (xi[near] - xi[far]) * rootIm[turn * part];
          oddIm += (xr[near] - xr[far]) * rootIm[turn * part];
        }
        rotate(evenRe + oddRe, evenIm + oddIm, k * p, yr, yi, y + k * stride);
        if (k > 0) {
          rotate(evenRe - oddRe, evenIm - oddIm, (radix - k) * p, yr, yi, y + (radix - k) * stride);
        }
      }
    }
  }

  private void rotate(double re, double im, int root, double[] yr, double[] yi, int at) {
    yr[at] = re * rootRe[root] - im * rootIm[root];
    yi[at] = re * rootIm[root] + im * rootRe[root];
  }
}
