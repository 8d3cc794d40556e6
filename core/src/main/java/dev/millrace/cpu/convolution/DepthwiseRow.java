package dev.millrace.cpu.convolution;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.product.Epilogue;
import dev.millrace.cpu.product.Tiling;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** One output row of a square depthwise window, with a stride of 1 or 2. */
final class DepthwiseRow implements PlainProducts.Terms {
  static final TimedCalls LOOP_3 = new SlideWarmUp(3);
  static final TimedCalls LOOP_5 = new SlideWarmUp(5);
  static final TimedCalls LOOP_7 = new SlideWarmUp(7);

  private final Epilogue epilogue;
  final float[] filter;
  final float[] bias;
  final float[] y;
  final float low;
  final float high;
  final int channels;
  final int stride;

  /** Where the window that the first input column finishes starts, counting the padding. */
  final int firstStart;

  /** Where the last window that an input column finishes starts. */
  final int lastInside;

  final int lastStart;
  final Window width;

  /** The array that holds each row of the window: the input, or zeros. */
  final float[][] rows;

  final int[] rowOffsets;

  int yOffset;

  DepthwiseRow(ConvolutionShape shape, float[] filter, float[] y, Epilogue epilogue) {
    width = shape.width();
    this.filter = filter;
    this.y = y;
    this.epilogue = epilogue;
    channels = shape.inChannels();
    bias = epilogue.biasOrZeros(channels);
    low = epilogue.low();
    high = epilogue.high();
    stride = width.stride();
    firstStart = width.before() + 1 - width.size();
    lastStart = (width.output() - 1) * stride;
    lastInside = Math.min(lastStart, firstStart + width.input() - 1);
    rows = new float[width.size()][];
    rowOffsets = new int[width.size()];
  }

  /** Tells whether there is a loop for these windows. */
  static boolean suits(ConvolutionShape shape) {
    // With a stride, half of the sums are dropped, which at this size costs more than it saves.
    Window width = shape.width();
    return shape.hasSmallWindow()
        || (shape.isSquare(7)
            && width.stride() == 1
            && width.dilation() == 1
            && width.before() >= 0
            && width.before() < width.size());
  }

  void run() {
    int size = rows.length;
    TimedCalls loop = size == 3 ? LOOP_3 : size == 5 ? LOOP_5 : LOOP_7;
    long work = (long) size * size * channels * width.output();
    if (channels >= Tiling.LANES && loop.usesVectors(work)) {
      VectorDepthwise.slide(this);
    } else {
      runPlain();
    }
  }

  /** Adds the taps in the order of the generated vector form: column by column. */
  void runPlain() {
    new PlainProducts(this, filter, channels, stride * channels)
        .run(rows.length * rows.length, width.output(), epilogue, y, yOffset);
  }

  @Override
  public float[] inputs(int term) {
    return rows[term % rows.length];
  }

  @Override
  public int inputOffset(int term) {
    return rowOffsets[term % rows.length] + (term / rows.length - width.before()) * channels;
  }

  @Override
  public int weightOffset(int term) {
    return (term % rows.length * rows.length + term / rows.length) * channels;
  }

  @Override
  public boolean takes(int output, int term) {
    return width.contains(width.source(output, term / rows.length));
  }

  private static final class SlideWarmUp extends TimedCalls {
    private final int size;

    SlideWarmUp(int size) {
      this.size = size;
    }

    @Override
    protected IntConsumer script() {
      int lanes = Tiling.LANES;
      float[] x = new float[size * size * lanes];
      int columns = size < 7 ? 8 : 6;
      var window = new Window(columns, size, 1, 1, size / 2, columns);
      var shape = new ConvolutionShape(1, Window.ABSENT, window, window, lanes, lanes, lanes);
      var row = new DepthwiseRow(shape, x, x.clone(), Epilogue.NONE);
      Arrays.fill(row.rows, x);
      return turn -> VectorDepthwise.slide(row, turn == 0 ? -1 : 0);
    }
  }
}
