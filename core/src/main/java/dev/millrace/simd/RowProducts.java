package dev.millrace.simd;

/**
 * The arguments for setting consecutive rows of y to sums of element-wise products: output {@code
 * o} is the sum over terms {@code t} of x at {@code xOffset + xOffsets[t] + o * xStep} times the
 * {@code t}-th row of w after {@code wOffset}.
 */
final class RowProducts {
  final float[] x;
  final int[] xOffsets;
  final int xStep;
  final float[] w;
  final float[] y;
  final int channels;
  final int outputs;

  int terms;
  int xOffset;
  int wOffset;
  int yOffset;

  RowProducts(
      float[] x, int[] xOffsets, int xStep, float[] w, float[] y, int channels, int outputs) {
    this.x = x;
    this.xOffsets = xOffsets;
    this.xStep = xStep;
    this.w = w;
    this.y = y;
    this.channels = channels;
    this.outputs = outputs;
    terms = xOffsets.length;
  }
}
