package dev.millrace.simd;

/**
 * The arguments of {@code c = clamp(init + a * b)} for one panel of B's columns. Mutable, so that a
 * task fills in one of these and the micro-kernels need few registers for arguments.
 */
final class Panel {
  int rows;
  int depth;
  int width;

  /** Whether tiles of six rows may be used: only for four vectors, and an A that is not strided. */
  boolean tall;

  float[] a = Scratch.NONE;
  int aOffset;
  int aRowStride;
  int aDepthStride;

  /** Rows of {@link #width} values, each padded to whole vectors. */
  float[] b = Scratch.NONE;

  int bOffset;

  /** The bias, with a stride of zero, or sums so far, which may be {@link #c} itself. */
  float[] init = Scratch.NONE;

  int initOffset;
  int initStride;

  float[] c = Scratch.NONE;
  int cOffset;
  int cStride;

  float low = Float.NEGATIVE_INFINITY;
  float high = Float.POSITIVE_INFINITY;

  void left(float[] array, int offset, int rowStride, int depthStride) {
    a = array;
    aOffset = offset;
    aRowStride = rowStride;
    aDepthStride = depthStride;
  }

  void right(float[] array, int offset) {
    b = array;
    bOffset = offset;
  }

  void start(float[] array, int offset, int stride) {
    init = array;
    initOffset = offset;
    initStride = stride;
  }

  void result(float[] array, int offset, int stride) {
    c = array;
    cOffset = offset;
    cStride = stride;
  }
}
