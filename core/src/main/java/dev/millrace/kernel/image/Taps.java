package dev.millrace.kernel.image;

import static dev.millrace.cpu.image.WeightedSums.LINES;

import dev.millrace.cpu.image.WeightedSums;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.threads.Workers;
import java.util.Arrays;

/**
 * A sparse matrix that resamples one axis: for each output position, input positions and their
 * weights. Its transpose carries gradients back.
 */
final class Taps {
  private final int inSize;
  private final int[] starts;
  private int[] sources = new int[64];
  private float[] weights = new float[64];
  private int count;
  private int output;

  /** Gives the taps along one axis, from the original images to the resized ones. */
  interface Method {
    Taps along(int axis, HostTensor original, HostTensor resized);
  }

  /** Starts with no taps. Those of each output position are then added in turn. */
  Taps(int inSize, int outSize) {
    this.inSize = inSize;
    this.starts = new int[outSize + 1];
  }

  void add(int source, float weight) {
    if (count == sources.length) {
      sources = Arrays.copyOf(sources, 2 * count);
      weights = Arrays.copyOf(weights, 2 * count);
    }
    sources[count] = source;
    weights[count++] = weight;
  }

  void next() {
    starts[++output] = count;
  }

  /** Scales this position's weights to a sum of one, and moves to the next. */
  void nextNormalized() {
    float sum = 0;
    for (int i = starts[output]; i < count; i++) {
      sum += weights[i];
    }
    for (int i = starts[output]; i < count; i++) {
      weights[i] = Math.abs(sum) >= 1000 * Float.MIN_NORMAL ? weights[i] / sum : 0;
    }
    next();
  }

  private Taps transposed() {
    int outSize = starts.length - 1;
    var result = new Taps(outSize, inSize);
    result.sources = new int[count];
    result.weights = new float[count];
    for (int tap = 0; tap < count; tap++) {
      result.starts[sources[tap] + 1]++;
    }
    for (int i = 0; i < inSize; i++) {
      result.starts[i + 1] += result.starts[i];
    }
    int[] next = result.starts.clone();
    for (int i = 0; i < outSize; i++) {
      for (int tap = starts[i]; tap < starts[i + 1]; tap++) {
        int at = next[sources[tap]]++;
        result.sources[at] = i;
        result.weights[at] = weights[tap];
      }
    }
    return result;
  }

  /** Resamples the first input along both axes, into an output of any dtype. */
  static void forward(KernelCall call, Method method) {
    HostTensor in = call.input(0);
    HostTensor out = call.output(0);
    resample(call, method.along(1, in, out), method.along(2, in, out), out);
  }

  /** Carries the gradients in the first input back through {@link #forward}. */
  static void backward(KernelCall call, Method method) {
    HostTensor in = call.input(0);
    HostTensor out = call.output(0);
    resample(
        call, method.along(1, out, in).transposed(), method.along(2, out, in).transposed(), out);
  }

  private static void resample(KernelCall call, Taps rows, Taps columns, HostTensor out) {
    var in = new ImageBatch(call.input(0));
    ImageBatch.writeAsFloats(
        out, floats -> resample(in, rows, columns, new ImageBatch(floats), call.workers()));
  }

  private static void resample(
      ImageBatch in, Taps rows, Taps columns, ImageBatch out, Workers workers) {
    var down = new WeightedSums(rows.starts, rows.sources, rows.weights);
    var across = new WeightedSums(columns.starts, columns.sources, columns.weights);
    int inStep = in.rowLength() + WeightedSums.PADDING;
    int outStep = out.rowLength() + WeightedSums.PADDING;
    workers.forRanges(
        out.count * out.height,
        8L * Math.max(in.rowLength(), out.rowLength()),
        (from, to) -> {
          float[] lines = new float[Math.multiplyExact(LINES, inStep)];
          float[] resampled = new float[Math.multiplyExact(LINES, outStep)];
          for (int first = from; first < to; first += LINES) {
            int count = Math.min(LINES, to - first);
            for (int i = 0, row = first; i < count; i++, row++) {
              int image = in.offset(row / out.height, 0, 0);
              down.sumRuns(
                  row % out.height, 1, in.values, image, in.rowLength(), lines, i * inStep);
            }
            across.resampleLines(count, in.channels, lines, resampled);
            for (int i = 0; i < count; i++) {
              int at = (first + i) * out.rowLength();
              System.arraycopy(resampled, i * outStep, out.values, at, out.rowLength());
            }
          }
        });
  }
}
