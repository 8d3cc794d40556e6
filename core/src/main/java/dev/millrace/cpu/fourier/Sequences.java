package dev.millrace.cpu.fourier;

/**
 * Complex sequences side by side, so that a vector holds the same element of several: element
 * {@code i} of sequence {@code lane} is at {@code i * lanes + lane}. Lanes never mix, so one that
 * is not in use may hold anything.
 */
public final class Sequences {
  /** A multiple of every vector's length. */
  static final int MANY = 8;

  /** Several longer sequences would not fit the cache, and one fills the vectors of most passes. */
  private static final int LONGEST_SIDE_BY_SIDE = 1 << 13;

  /** Elements of each sequence that are interleaved at a time. */
  static final int BLOCK = 64;

  public final double[] re;
  public final double[] im;
  public final int lanes;

  /** Room for two blocks on their way to or from a tensor. */
  final long[] buffer;

  Sequences(int length, int lanes) {
    this(
        new double[length * lanes],
        new double[length * lanes],
        lanes,
        new long[lanes == MANY ? 2 * MANY * BLOCK : 0]);
  }

  private Sequences(double[] re, double[] im, int lanes, long[] buffer) {
    this.buffer = buffer;
    this.re = re;
    this.im = im;
    this.lanes = lanes;
  }

  /** Returns how many of {@code count} sequences to transform at a time. */
  static int lanesFor(int count, int length) {
    return count >= MANY && length <= LONGEST_SIDE_BY_SIDE ? MANY : 1;
  }

  /** Returns a view with the real and imaginary parts exchanged. */
  Sequences swapped() {
    return new Sequences(im, re, lanes, buffer);
  }
}
