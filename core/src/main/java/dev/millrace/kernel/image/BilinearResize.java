package dev.millrace.kernel.image;

import dev.millrace.cpu.image.Interpolation;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;

/**
 * ResizeBilinear. Each input row that is needed is stretched once, and output rows are blends of
 * two stretched rows.
 */
final class BilinearResize {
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
    float[] top = new float[length + Interpolation.PADDING];
    float[] bottom = new float[top.length];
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
      Interpolation.betweenRuns(top, 0, bottom, 0, rows.fraction(y), length, blend, 0);
      System.arraycopy(blend, 0, out.values, row * length, length);
    }
  }

  private void stretch(int row, float[] line) {
    Interpolation.stretch(in.values, row, left, right, fraction, in.channels, line);
  }
}
