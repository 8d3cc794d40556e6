package dev.millrace.format.jpeg.dct;

/** Turns rows of blocks of samples into quantized coefficients. An instance serves one thread. */
public interface ForwardDct {
  /** The length of a line must be a multiple of this. */
  int LINE_MULTIPLE = 16;

  /** The bits that are dropped, with rounding, after multiplying rows by {@link #matrix}. */
  int BITS_AFTER_ROWS = AccurateDct.BITS - AccurateDct.KEPT_BITS;

  /** The same for columns, which come second. That leaves 8 times the coefficients. */
  int BITS_AFTER_COLUMNS = AccurateDct.BITS + AccurateDct.KEPT_BITS;

  /** Makes the transform of one component. */
  @FunctionalInterface
  interface Factory {
    ForwardDct create(int[] quantization, int blocksInRow);
  }

  /**
   * Transforms the eight lines from {@code top} on, and may overwrite them.
   *
   * @param nonzero gets for each block a bit for each AC coefficient in zigzag order that is not 0
   */
  void transform(int[][] lines, int top, short[] values, long[] nonzero);

  /** Returns the weight of each sample in each frequency, at {@code 8 * frequency + sample}. */
  static int[] matrix() {
    var batch = new BlockBatch(1);
    for (int i = 0; i < 8; i++) {
      batch.row(i)[i] = 1;
    }
    AccurateDct.forward(batch);
    int[] matrix = new int[64];
    for (int i = 0; i < 8; i++) {
      System.arraycopy(batch.row(i), 0, matrix, 8 * i, 8);
    }
    return matrix;
  }
}
