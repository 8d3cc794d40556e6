package dev.millrace.cpu.image;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.jit.VectorSupport;
import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * Resamples one axis of an image. Output position {@code i} is the sum, over the taps from {@code
 * starts[i]} up to {@code starts[i + 1]}, of the tap's weight times its source position.
 */
public final class WeightedSums {
  /** How many lines {@link #resampleLines} takes at a time. */
  public static final int LINES = 4;

  /** How many floats it may read and write beyond the last pixel of a line. */
  public static final int PADDING = 3;

  private static final int NARROW_CHANNELS = PADDING + 1;

  private static final TimedCalls RUNS =
      new TimedCalls() {
        @Override
        protected IntConsumer script() {
          int[] starts = {0, 3, 3, 4};
          int[] sources = new int[4];
          float[] x = new float[20 * VectorSupport.floatLanes()];
          float[] y = x.clone();
          return turn ->
              VectorPixels.sumRuns(starts, sources, x, 0, 3, x, 0, turn * x.length / 13, y, 0);
        }
      };

  private static final TimedCalls NARROW_PIXELS =
      new TimedCalls() {
        @Override
        protected IntConsumer script() {
          int[] starts = {0, 4, 4, 5, 8, 10, 12, 14, 16};
          int[] sources = new int[16];
          float[] x = new float[32];
          float[] y = x.clone();
          return turn -> VectorPixels.sumNarrowPixels(starts, sources, x, 2 * turn, 3, x, 0, y, 0);
        }
      };

  private final int[] starts;
  private final int[] sources;
  private final float[] weights;

  public WeightedSums(int[] starts, int[] sources, float[] weights) {
    this.starts = starts;
    this.sources = sources;
    this.weights = weights;
  }

  /** Makes some output positions, where a position is a run of floats, such as an image's row. */
  public void sumRuns(int first, int count, float[] in, int from, int length, float[] out, int to) {
    int taps = starts[first + count] - starts[first];
    if (length >= VectorSupport.floatLanes() && RUNS.usesVectors((long) length * taps)) {
      VectorPixels.sumRuns(starts, sources, weights, first, count, in, from, length, out, to);
      return;
    }
    for (int i = 0; i < count; i++) {
      if (length < Interpolation.MANY_CHANNELS) {
        sumShortRuns(first + i, in, from, length, out, to + i * length);
      } else {
        sumLongRuns(first + i, in, from, length, out, to + i * length);
      }
    }
  }

  private void sumLongRuns(int position, float[] in, int from, int length, float[] out, int to) {
    Arrays.fill(out, to, to + length, 0);
    for (int tap = starts[position]; tap < starts[position + 1]; tap++) {
      int run = from + sources[tap] * length;
      float weight = weights[tap];
      for (int i = 0; i < length; i++) {
        out[to + i] += weight * in[run + i];
      }
    }
  }

  /**
   * Makes all output positions of the first {@code count} of {@link #LINES} padded lines of pixels,
   * which fill their arrays. What becomes of the other lines is undefined.
   */
  public void resampleLines(int count, int channels, float[] in, float[] out) {
    int width = starts.length - 1;
    int inStep = in.length / LINES;
    int outStep = out.length / LINES;
    if (channels <= NARROW_CHANNELS
        && NARROW_PIXELS.usesVectors((long) count * channels * starts[width])) {
      VectorPixels.sumNarrowPixels(
          starts, sources, weights, width, channels, in, inStep, out, outStep);
      return;
    }
    for (int line = 0; line < count; line++) {
      sumRuns(0, width, in, line * inStep, channels, out, line * outStep);
    }
  }

  private void sumShortRuns(int x, float[] in, int from, int channels, float[] out, int to) {
    for (int c = 0; c < channels; c++) {
      float sum = 0;
      for (int tap = starts[x]; tap < starts[x + 1]; tap++) {
        sum += weights[tap] * in[from + sources[tap] * channels + c];
      }
      out[to + c] = sum;
    }
  }
}
