package dev.millrace.cpu.fourier;

import java.util.Arrays;

/** The first powers of {@code exp(-2 pi i / order)}. */
final class Roots {
  final double[] re;
  final double[] im;

  Roots(int order, int count) {
    re = new double[count];
    im = new double[count];
    Arrays.setAll(re, k -> Math.cos(2 * Math.PI * k / order));
    Arrays.setAll(im, k -> 2L * k == order ? 0 : -Math.sin(2 * Math.PI * k / order));
  }
}
