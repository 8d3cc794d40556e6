package dev.millrace.kernel.image;

import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;

/**
 * Moves each value away from the mean of its channel in its image.
 *
 * <p>An image is taken in strips of whole pixels, beside an array with a sum or a mean for each
 * place in a strip.
 */
final class AdjustContrast {
  private static final int STRIP_FLOATS = 1536;

  /**
   * A part is what one thread takes at a time. Its size does not depend on the threads, and its
   * sums are short enough for float32.
   */
  private static final int STRIPS_IN_PART = 64;

  private static final Loop ADD = Loops.ofFloats("Add", 2).get(0);
  private static final Loop SPREAD = spreadLoop();

  private final float[] in;
  private final float[] out;
  private final float[] factor;
  private final int channels;
  private final int imageSize;
  private final int strip;
  private final int partsInImage;
  private final double[] partSums;

  private AdjustContrast(HostTensor images, float factor, float[] out) {
    this.in = ImageBatch.floatsOf(images);
    this.out = out;
    this.factor = new float[] {factor};
    channels = images.dim(-1);
    imageSize = Dimensions.product(images.shape(), images.rank() - 3, images.rank());
    strip = Math.min(imageSize, Math.ceilDiv(STRIP_FLOATS, channels) * channels);
    partsInImage = Math.ceilDiv(Math.ceilDiv(imageSize, strip), STRIPS_IN_PART);
    partSums = new double[images.size() / imageSize * partsInImage * channels];
  }

  static void run(KernelCall call) {
    HostTensor output = call.output(0);
    if (output.size() == 0) {
      return;
    }
    ImageBatch.writeAsFloats(
        output,
        floats -> {
          var adjust =
              new AdjustContrast(call.input(0), call.input(1).floats()[0], floats.floats());
          int parts = adjust.partSums.length / adjust.channels;
          call.workers().forRanges(parts, output.size() / parts, adjust::sumParts);
          adjust.gatherSums();
          call.workers().forRanges(parts, output.size() / parts, adjust::adjustParts);
        });
  }

  private int start(int part) {
    return part / partsInImage * imageSize + part % partsInImage * STRIPS_IN_PART * strip;
  }

  private void sumParts(int from, int to) {
    float[] sums = new float[strip];
    for (int part = from; part < to; part++) {
      Arrays.fill(sums, 0);
      for (int at = start(part), end = start(part + 1), length; at < end; at += length) {
        length = Math.min(strip, end - at);
        ADD.run(in, at, sums, 0, sums, 0, length);
      }
      for (int c = 0; c < channels; c++) {
        double sum = 0;
        for (int i = c; i < strip; i += channels) {
          sum += sums[i];
        }
        partSums[part * channels + c] = sum;
      }
    }
  }

  /** Leaves the sums of each image in the place of its first part's. */
  private void gatherSums() {
    int step = partsInImage * channels;
    for (int first = 0; first < partSums.length; first += step) {
      for (int i = channels; i < step; i++) {
        partSums[first + i % channels] += partSums[first + i];
      }
    }
  }

  private void adjustParts(int from, int to) {
    float[] means = new float[strip];
    for (int part = from; part < to; part++) {
      if (part == from || part % partsInImage == 0) {
        for (int c = 0; c < channels; c++) {
          double sum = partSums[(part - part % partsInImage) * channels + c];
          float mean = (float) (sum * channels / imageSize);
          for (int i = c; i < strip; i += channels) {
            means[i] = mean;
          }
        }
      }
      for (int at = start(part), end = start(part + 1), length; at < end; at += length) {
        length = Math.min(strip, end - at);
        SPREAD.run(in, at, means, 0, factor, 0, out, at, length);
      }
    }
  }

  /** The inputs are a value, its mean and the factor, which is the same for all. */
  private static Loop spreadLoop() {
    List<DType> types = List.of(DType.FLOAT32, DType.FLOAT32, DType.FLOAT32);
    List<Expr> x = Formula.inputs(types);
    Expr spread = x.get(0).sub(x.get(1)).mul(x.get(2)).add(x.get(1));
    return Loops.of(Formula.of("AdjustContrast", types, List.of(spread))).get(1 << 2);
  }
}
