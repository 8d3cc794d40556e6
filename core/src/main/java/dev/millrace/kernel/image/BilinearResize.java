package dev.millrace.kernel.image;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;

/**
 * ResizeBilinear. Each input row that is needed is stretched once, and output rows are blends of
 * two stretched rows. The loops run over arrays from index zero, which C2 vectorises.
 */
final class BilinearResize {
  /** From this many channels on, it pays to loop over the channels of each pixel. */
  private static final int MANY_CHANNELS = 16;

  private final ImageBatch in;
  private final ImageBatch out;
  private final Grid rows;
  private final int[] left;
  private final int[] right;
  private final float[] fraction;

  private BilinearResize(HostTensor images, HostTensor resized, Grid.Alignment alignment) {
    in = new ImageBatch(images);
    out = new ImageBatch(resized);
    rows = alignment.along(1, images, resized);
    Grid columns = alignment.along(2, images, resized);
    left = new int[out.width];
    right = new int[out.width];
    fraction = new float[out.width];
    for (int x = 0; x < out.width; x++) {
      left[x] = columns.lower(x) * in.channels;
      right[x] = columns.upper(x) * in.channels;
      fraction[x] = columns.fraction(x);
    }
  }

  static void run(KernelCall call, Grid.Alignment alignment) {
    HostTensor images = call.input(0);
    if (images.shape().equals(call.outputShape(0))) {
      call.setOutput(0, images.cast(DType.FLOAT32));
      return;
    }
    var resize = new BilinearResize(images, call.output(0), alignment);
    ImageBatch out = resize.out;
    call.workers().forRanges(out.count * out.height, 3L * out.rowLength(), resize::resizeRows);
  }

  private void resizeRows(int from, int to) {
    int length = out.rowLength();
    float[] top = new float[length];
    float[] bottom = new float[length];
    float[] blend = new float[length];
    int inTop = -1;
    int inBottom = -1;
    for (int row = from; row < to; row++) {
      int y = row % out.height;
      int above = in.offset(row / out.height, rows.lower(y), 0);
      int below = in.offset(row / out.height, rows.upper(y), 0);
      if (above != inTop && above == inBottom) {
        System.arraycopy(bottom, 0, top, 0, length);
      } else if (above != inTop) {
        stretch(above, top);
      }
      if (below != inBottom) {
        stretch(below, bottom);
      }
      inTop = above;
      inBottom = below;
      blend(top, bottom, rows.fraction(y), blend);
      System.arraycopy(blend, 0, out.values, row * length, length);
    }
  }

  private static void blend(float[] a, float[] b, float weight, float[] result) {
    for (int i = 0; i < result.length; i++) {
      result[i] = a[i] + (b[i] - a[i]) * weight;
    }
  }

  private void stretch(int row, float[] line) {
    if (in.channels >= MANY_CHANNELS) {
      stretchByPixel(row, line);
      return;
    }
    float[] values = in.values;
    int channels = in.channels;
    for (int c = 0; c < channels; c++) {
      for (int x = 0, at = c; x < left.length; x++, at += channels) {
        float a = values[row + c + left[x]];
        line[at] = a + (values[row + c + right[x]] - a) * fraction[x];
      }
    }
  }

  private void stretchByPixel(int row, float[] line) {
    int channels = in.channels;
    float[] a = new float[channels];
    float[] b = new float[channels];
    for (int x = 0; x < left.length; x++) {
      System.arraycopy(in.values, row + left[x], a, 0, channels);
      System.arraycopy(in.values, row + right[x], b, 0, channels);
      blend(a, b, fraction[x], a);
      System.arraycopy(a, 0, line, x * channels, channels);
    }
  }
}
