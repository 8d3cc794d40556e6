package dev.millrace.simd;

/** The arguments for one output row of a square depthwise window, with a stride of 1 or 2. */
final class DepthwiseRow {
  final float[] x;
  final float[] filter;
  final float[] bias;
  final float[] y;
  final float low;
  final float high;
  final int channels;
  final int stride;

  /** Where the window that the first input column would finish starts: before the row. */
  final int firstStart;

  final int lastStart;

  /** Where in {@link #x}, which is already padded, each row of the window begins. */
  final int[] rowOffsets;

  int yOffset;

  DepthwiseRow(ConvolutionShape shape, float[] x, float[] filter, float[] y, Epilogue epilogue) {
    Window width = shape.width();
    this.x = x;
    this.filter = filter;
    this.y = y;
    channels = shape.inChannels();
    bias = epilogue.biasOrZeros(channels);
    low = epilogue.low();
    high = epilogue.high();
    stride = width.stride();
    firstStart = 1 - width.size();
    lastStart = (width.output() - 1) * stride;
    rowOffsets = new int[width.size()];
  }
}
