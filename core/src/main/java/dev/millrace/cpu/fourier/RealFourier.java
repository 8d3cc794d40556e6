package dev.millrace.cpu.fourier;

import dev.millrace.threads.Workers;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;

/**
 * The transform between a real sequence and the non-negative half of its spectrum. An even length
 * is packed into a complex sequence of half the length.
 */
public final class RealFourier {
  private final int length;
  private final Frames<RealFrame> frames;
  private final Fourier complex;
  private final Roots roots;

  public RealFourier(int length) {
    this.length = length;
    this.frames = new Frames<>(length, RealFrame::new);
    this.complex = Fourier.of(isPacked() ? length / 2 : length);
    this.roots = new Roots(length, bins());
  }

  public int bins() {
    return length / 2 + 1;
  }

  /**
   * Tells whether samples {@code 2i} and {@code 2i + 1} are the two parts of element {@code i}.
   * Otherwise the samples are the real parts.
   */
  public boolean isPacked() {
    return length % 2 == 0;
  }

  /**
   * Gives a task a frame and the index of its first sequence, for each group that fills the lanes.
   */
  public void forGroups(Workers workers, int count, ObjIntConsumer<RealFrame> task) {
    frames.forGroups(workers, count, task);
  }

  /** One thread's buffers: it fills one side, transforms, and reads the result. */
  public final class RealFrame {
    public final Sequences samples;
    public final Sequences spectrum;
    private final Fourier.Frame inner;

    RealFrame(int lanes) {
      inner = complex.new Frame(lanes);
      samples = inner.input;
      spectrum = new Sequences(bins(), lanes);
    }

    /** Returns sequences that begin with the spectrum. */
    public Sequences forward() {
      if (!isPacked()) {
        Arrays.fill(samples.im, 0);
        return inner.forward();
      }
      Butterflies.combineMirrored(roots, false, inner.forward(), spectrum);
      return spectrum;
    }

    /**
     * Returns the samples, multiplied by the length. Ignores the imaginary parts that no real
     * sequence could have caused.
     */
    public Sequences inverse() {
      int lanes = spectrum.lanes;
      Arrays.fill(spectrum.im, 0, lanes, 0);
      if (isPacked()) {
        Arrays.fill(spectrum.im, spectrum.im.length - lanes, spectrum.im.length, 0);
        Butterflies.combineMirrored(roots, true, spectrum, samples);
        return inner.inverse();
      }
      for (int k = 0; k < length; k++) {
        int from = Math.min(k, length - k) * lanes;
        for (int lane = 0; lane < lanes; lane++) {
          double im = spectrum.im[from + lane];
          samples.re[k * lanes + lane] = spectrum.re[from + lane];
          samples.im[k * lanes + lane] = k < bins() ? im : -im;
        }
      }
      return inner.inverse();
    }
  }
}
