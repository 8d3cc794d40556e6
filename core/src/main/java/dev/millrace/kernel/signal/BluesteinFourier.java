package dev.millrace.kernel.signal;

import dev.millrace.host.Storage;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** A transform of any length, as a convolution with a chirp at a length that is a power of two. */
final class BluesteinFourier implements Fourier {
  private final int length;
  private final int padded;
  private final Fourier convolution;
  private final double[] chirpRe;
  private final double[] chirpIm;
  private final double[] filterRe;
  private final double[] filterIm;

  BluesteinFourier(int length) {
    this.length = length;
    this.padded = Storage.sizeOf(Shape.of(Long.highestOneBit(4L * length - 1)));
    this.convolution = new MixedRadixFourier(padded);
    this.chirpRe = new double[length];
    this.chirpIm = new double[length];
    this.filterRe = new double[padded];
    this.filterIm = new double[padded];
    for (int i = 0; i < length; i++) {
      double angle = Math.PI * (double) ((long) i * i % (2L * length)) / length;
      chirpRe[i] = Math.cos(angle);
      chirpIm[i] = -Math.sin(angle);
      int mirror = (padded - i) % padded;
      filterRe[i] = filterRe[mirror] = chirpRe[i] / padded;
      filterIm[i] = filterIm[mirror] = -chirpIm[i] / padded;
    }
    convolution.transform(filterRe, filterIm, convolution.newWorkspace());
  }

  /** The first two arrays are the inner transform's workspace. */
  @Override
  public double[][] newWorkspace() {
    return new double[4][padded];
  }

  @Override
  public void transform(double[] re, double[] im, double[][] workspace) {
    double[] longRe = workspace[2];
    double[] longIm = workspace[3];
    multiply(re, im, chirpRe, chirpIm, longRe, longIm);
    Arrays.fill(longRe, length, padded, 0);
    Arrays.fill(longIm, length, padded, 0);
    convolution.transform(longRe, longIm, workspace);
    multiply(longRe, longIm, filterRe, filterIm, longRe, longIm);
    convolution.transform(longIm, longRe, workspace);
    multiply(longRe, longIm, chirpRe, chirpIm, re, im);
  }

  private static void multiply(
      double[] re, double[] im, double[] byRe, double[] byIm, double[] toRe, double[] toIm) {
    for (int i = 0; i < byRe.length; i++) {
      double real = re[i] * byRe[i] - im[i] * byIm[i];
      toIm[i] = re[i] * byIm[i] + im[i] * byRe[i];
      toRe[i] = real;
    }
  }
}
