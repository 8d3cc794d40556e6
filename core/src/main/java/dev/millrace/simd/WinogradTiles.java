package dev.millrace.simd;

import java.util.Arrays;

/** A 3x3 convolution cut into the 4x4 output tiles of Winograd's F(4x4, 3x3). */
final class WinogradTiles {
  static final int POINTS = 36;

  /** The matrix that takes the nine taps of a filter to the 36 points. */
  static final float[] FILTER_TRANSFORM = filterTransform();

  private static final DenseLoops LOOPS = DenseLoops.BEST;

  private final ConvolutionShape shape;
  private final int across;
  private final int down;

  WinogradTiles(ConvolutionShape shape) {
    this.shape = shape;
    across = Math.ceilDiv(shape.width().output(), 4);
    down = Math.ceilDiv(shape.height().output(), 4);
  }

  /** Needs tiles enough to pay for reading a filter four times the size, and mostly full ones. */
  static boolean suit(ConvolutionShape shape) {
    long tiles = new WinogradTiles(shape).count();
    return shape.isSquare(3)
        && shape.groups() == 1
        && shape.height().isUnit()
        && shape.width().isUnit()
        && Math.min(shape.inChannels(), shape.outChannels()) >= Math.max(16, Tiling.LANES)
        && tiles >= 12
        && shape.pixels() >= 8 * tiles;
  }

  private static float[] filterTransform() {
    double[][] g = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}};
    float[] both = new float[POINTS * 9];
    for (int i = 0; i < both.length; i++) {
      int point = i / 9;
      int tap = i % 9;
      both[i] = (float) (g[point / 6][tap / 3] * g[point % 6][tap % 3] / (24 * 24));
    }
    return both;
  }

  int count() {
    return shape.batch() * down * across;
  }

  int image(int tile) {
    return tile / across / down;
  }

  int top(int tile) {
    return tile / across % down * 4;
  }

  int left(int tile) {
    return tile % across * 4;
  }

  /**
   * Transforms tiles {@code first + from} up to {@code first + to} into rows {@code from} up to
   * {@code to} of 36 matrices that lie {@code plane} apart.
   */
  void transformInput(float[] input, int first, int from, int to, float[] spectrum, int plane) {
    int in = shape.inChannels();
    int height = shape.height().input();
    int width = shape.width().input();
    int line = 6 * in;
    int half = 6 * line;
    float[] work = Scratch.take(2 * half);
    for (int slot = from; slot < to; slot++) {
      int top = top(first + slot) - shape.height().before();
      int left = left(first + slot) - shape.width().before();
      int corner = ((image(first + slot) * height + top) * width + left) * in;
      int start = Math.clamp(-left, 0, 6) * in;
      int end = Math.max(start, Math.clamp(width - left, 0, 6) * in);
      if (top >= 0 && top + 6 <= height) {
        LOOPS.winogradInput(
            input, corner + start, width * in, work, half + start, line, end - start);
      } else {
        for (int r = 0; r < 6; r++) {
          if (top + r >= 0 && top + r < height && end > start) {
            System.arraycopy(
                input, corner + r * width * in + start, work, r * line + start, end - start);
          } else {
            Arrays.fill(work, r * line + start, r * line + end, 0);
          }
        }
        LOOPS.winogradInput(work, start, line, work, half + start, line, end - start);
      }
      for (int r = 0; r < 6; r++) {
        int row = half + r * line;
        Arrays.fill(work, row, row + start, 0);
        Arrays.fill(work, row + end, row + line, 0);
        LOOPS.winogradInput(work, row, in, spectrum, r * 6 * plane + slot * in, plane, in);
      }
    }
    Scratch.give(work);
  }
}
