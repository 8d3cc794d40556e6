package dev.millrace.kernel.signal;

import java.util.Arrays;

/**
 * The transform between a real sequence and the non-negative half of its spectrum. An even length
 * is packed into a complex sequence of half the length.
 */
final class RealFourier {
  private final int length;
  private final int packed;
  private final Fourier complex;
  private final double[] cos;
  private final double[] sin;

  RealFourier(int length) {
    this.length = length;
    this.packed = length % 2 == 0 ? length / 2 : length;
    this.complex = Fourier.of(packed);
    this.cos = new double[bins()];
    this.sin = new double[bins()];
    Arrays.setAll(cos, k -> Math.cos(2 * Math.PI * k / length));
    Arrays.setAll(sin, k -> 2 * k == length ? 0 : Math.sin(2 * Math.PI * k / length));
  }

  int bins() {
    return length / 2 + 1;
  }

  /** One thread's buffers: it fills one side, transforms, and reads the other. */
  final class Frame {
    final double[] samples = new double[length];
    final double[] re = new double[bins()];
    final double[] im = new double[bins()];
    private final double[] zr = new double[packed];
    private final double[] zi = new double[packed];
    private final double[][] workspace = complex.newWorkspace();

    void forward() {
      if (packed == length) {
        System.arraycopy(samples, 0, zr, 0, length);
        Arrays.fill(zi, 0);
        complex.transform(zr, zi, workspace);
        System.arraycopy(zr, 0, re, 0, re.length);
        System.arraycopy(zi, 0, im, 0, im.length);
        return;
      }
      for (int i = 0; i < packed; i++) {
        zr[i] = samples[2 * i];
        zi[i] = samples[2 * i + 1];
      }
      complex.transform(zr, zi, workspace);
      for (int k = 0; k <= packed; k++) {
        int near = k == packed ? 0 : k;
        int far = k == 0 ? 0 : packed - k;
        double oddRe = zi[near] + zi[far];
        double oddIm = zr[far] - zr[near];
        re[k] = 0.5 * (zr[near] + zr[far] + oddRe * cos[k] + oddIm * sin[k]);
        im[k] = 0.5 * (zi[near] - zi[far] + oddIm * cos[k] - oddRe * sin[k]);
      }
    }

    /** Ignores the imaginary parts that no real sequence could have caused. */
    void inverse() {
      im[0] = 0;
      if (packed == length) {
        for (int k = 0; k < length; k++) {
          zr[k] = re[Math.min(k, length - k)];
          zi[k] = k < im.length ? im[k] : -im[length - k];
        }
        complex.transform(zi, zr, workspace);
        Arrays.setAll(samples, i -> zr[i] / length);
        return;
      }
      im[packed] = 0;
      for (int k = 0; k < packed; k++) {
        double gapRe = re[k] - re[packed - k];
        double gapIm = im[k] + im[packed - k];
        zr[k] = re[k] + re[packed - k] - gapRe * sin[k] - gapIm * cos[k];
        zi[k] = im[k] - im[packed - k] + gapRe * cos[k] - gapIm * sin[k];
      }
      complex.transform(zi, zr, workspace);
      double scale = 1.0 / length;
      for (int i = 0; i < packed; i++) {
        samples[2 * i] = zr[i] * scale;
        samples[2 * i + 1] = zi[i] * scale;
      }
    }
  }
}
