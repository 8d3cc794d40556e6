package dev.millrace.format.jpeg.dct;

/**
 * Neighbouring blocks, laid out so that each step of a DCT is one short loop over all of them,
 * which the compiler vectorizes. It does that neither for a long loop, nor for one that reads an
 * array at another index than it writes.
 *
 * <p>Entry (i, j) of block b is {@code row(i)[j * blocks + b]}. A pass combines whole rows, and so
 * transforms along i. Then {@link #transpose} lets the next pass go along the other axis.
 */
final class BlockBatch {
  /** Enough to repay starting a loop, and few enough for the first-level cache. */
  private static final int MOST_BLOCKS = 64;

  private static final int[] JOINED = {0, 4, 6, 2, 7, 5, 3, 1};
  private static final int[] SPLIT = {0, 7, 3, 6, 1, 5, 2, 4};

  private final int blocks;
  private int[][] rows;
  private int[][] otherRows;

  /** Makes a batch that divides a row of this many blocks evenly. */
  BlockBatch(int blocksInRow) {
    blocks = Math.ceilDiv(blocksInRow, Math.ceilDiv(blocksInRow, MOST_BLOCKS));
    rows = new int[8][8 * blocks];
    otherRows = new int[8][8 * blocks];
  }

  int blocks() {
    return blocks;
  }

  int[] row(int i) {
    return rows[i];
  }

  /** Returns a row for the intermediate results of a pass. */
  int[] spare(int i) {
    return otherRows[i];
  }

  /** Gives each row i the contents of row {@code order[i]}. */
  void reorder(int[] order) {
    int[][] before = rows.clone();
    for (int i = 0; i < 8; i++) {
      rows[i] = before[order[i]];
    }
  }

  /** Exchanges i and j, for the first {@code count} rows. */
  void transpose(int count) {
    int[][] before = rows;
    rows = otherRows;
    otherRows = before;
    for (int i = 0; i < count; i++) {
      for (int j = 0; j < 8; j++) {
        System.arraycopy(before[i], j * blocks, rows[j], i * blocks, blocks);
      }
    }
  }

  /** Replaces two rows by their sum and their difference. */
  void butterfly(int first, int second) {
    int[] a = rows[first];
    int[] b = rows[second];
    for (int x = 0; x < a.length; x++) {
      int sum = a[x] + b[x];
      b[x] = a[x] - b[x];
      a[x] = sum;
    }
  }

  /**
   * Ends an inverse pass, given the two pairs of even terms in rows 0 and 2 and in rows 4 and 6,
   * and the four odd terms in the odd rows.
   */
  void joinHalves() {
    butterfly(0, 2);
    butterfly(4, 6);
    butterfly(0, 1);
    butterfly(4, 3);
    butterfly(6, 5);
    butterfly(2, 7);
    reorder(JOINED);
  }

  /** Starts a forward pass. It is the transpose of {@link #joinHalves}. */
  void splitHalves() {
    reorder(SPLIT);
    butterfly(0, 1);
    butterfly(4, 3);
    butterfly(6, 5);
    butterfly(2, 7);
    butterfly(0, 2);
    butterfly(4, 6);
  }

  /** Takes coefficients of blocks from {@code first} on, with i down and j across a block. */
  void loadCoefficients(short[] values, int first, int count, int[] factors) {
    for (int i = 0; i < 64; i += 4) {
      loadFour(values, 64 * first + i, count, factors, i);
    }
  }

  private void loadFour(short[] values, int from, int count, int[] factors, int position) {
    int[] row = rows[position / 8];
    int step = blocks;
    int to = position % 8 * step;
    int factor0 = factors[position];
    int factor1 = factors[position + 1];
    int factor2 = factors[position + 2];
    int factor3 = factors[position + 3];
    for (int b = 0; b < count; b++) {
      int at = from + 64 * b;
      row[to + b] = values[at] * factor0;
      row[to + step + b] = values[at + 1] * factor1;
      row[to + 2 * step + b] = values[at + 2] * factor2;
      row[to + 3 * step + b] = values[at + 3] * factor3;
    }
  }

  /** Is the reverse of {@link #loadCoefficients}, without factors. */
  void storeCoefficients(short[] values, int first, int count) {
    for (int i = 0; i < 64; i += 4) {
      storeFourCoefficients(rows[i / 8], i % 8 * blocks, count, values, 64 * first + i);
    }
  }

  private void storeFourCoefficients(int[] row, int from, int count, short[] values, int to) {
    int step = blocks;
    for (int b = 0; b < count; b++) {
      int at = to + 64 * b;
      values[at] = (short) row[from + b];
      values[at + 1] = (short) row[from + step + b];
      values[at + 2] = (short) row[from + 2 * step + b];
      values[at + 3] = (short) row[from + 3 * step + b];
    }
  }

  /** Takes line {@code j} of blocks, with i across a block, and centres its samples on 0. */
  void loadSamples(int j, int count, int[] line, int left) {
    loadFourSamples(0, j * blocks, count, line, left);
    loadFourSamples(4, j * blocks, count, line, left + 4);
  }

  private void loadFourSamples(int i, int to, int count, int[] line, int from) {
    int[] row0 = rows[i];
    int[] row1 = rows[i + 1];
    int[] row2 = rows[i + 2];
    int[] row3 = rows[i + 3];
    for (int b = 0; b < count; b++) {
      int at = from + 8 * b;
      row0[to + b] = line[at] - 128;
      row1[to + b] = line[at + 1] - 128;
      row2[to + b] = line[at + 2] - 128;
      row3[to + b] = line[at + 3] - 128;
    }
  }

  /** Writes line {@code j} of blocks that are {@code size} wide, with i across a block. */
  void storeSamples(int j, int size, int count, int[] line, int left) {
    if (size == 8) {
      storeFour(0, j * blocks, count, line, left);
      storeFour(4, j * blocks, count, line, left + 4);
      return;
    }
    for (int i = 0; i < size; i++) {
      int[] row = rows[i];
      for (int b = 0; b < count; b++) {
        line[left + size * b + i] = row[j * blocks + b];
      }
    }
  }

  private void storeFour(int i, int from, int count, int[] line, int to) {
    int[] row0 = rows[i];
    int[] row1 = rows[i + 1];
    int[] row2 = rows[i + 2];
    int[] row3 = rows[i + 3];
    for (int b = 0; b < count; b++) {
      int at = to + 8 * b;
      line[at] = row0[from + b];
      line[at + 1] = row1[from + b];
      line[at + 2] = row2[from + b];
      line[at + 3] = row3[from + b];
    }
  }
}
