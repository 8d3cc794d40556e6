package dev.millrace.format.jpeg.dct;

import java.util.Arrays;

/** The forward DCT in loops that the compiler vectorizes. */
public final class PlainForwardDct implements ForwardDct {
  /** Enough to divide any coefficient exactly by a step of up to 255, within an int. */
  private static final int RECIPROCAL_BITS = 20;

  private final int blocksInRow;
  private final BlockBatch batch;

  // These hold a number for each entry of the batch, so that loops over them share its index.
  private final int[][] halfSteps;
  private final int[][] reciprocals;
  private final int[][] bitsInSets;

  /** The two halves of the set of AC coefficients that are not 0, for each column of a block. */
  private final int[] lowSets;

  private final int[] highSets;

  public PlainForwardDct(int[] quantization, int blocksInRow) {
    this.blocksInRow = blocksInRow;
    this.batch = new BlockBatch(blocksInRow);
    int blocks = batch.blocks();
    halfSteps = new int[8][8 * blocks];
    reciprocals = new int[8][8 * blocks];
    bitsInSets = new int[16][8 * blocks];
    lowSets = new int[8 * blocks];
    highSets = new int[8 * blocks];
    for (int k = 0; k < 64; k++) {
      int i = ZigZag.position(k);
      int from = i % 8 * blocks;
      int to = from + blocks;
      Arrays.fill(halfSteps[i / 8], from, to, 4 * quantization[i]);
      Arrays.fill(reciprocals[i / 8], from, to, (1 << RECIPROCAL_BITS) / quantization[i] + 1);
      Arrays.fill(bitsInSets[i / 8 + k / 32 * 8], from, to, k == 0 ? 0 : 1 << (k % 32));
    }
  }

  @Override
  public void transform(int[][] lines, int top, short[] values, long[] nonzero) {
    for (int first = 0; first < blocksInRow; first += batch.blocks()) {
      int count = Math.min(batch.blocks(), blocksInRow - first);
      for (int y = 0; y < 8; y++) {
        batch.loadSamples(y, count, lines[top + y], 8 * first);
      }
      pass(BITS_AFTER_ROWS);
      batch.transpose(8);
      pass(BITS_AFTER_COLUMNS);
      Arrays.fill(lowSets, 0);
      Arrays.fill(highSets, 0);
      for (int i = 0; i < 8; i++) {
        quantize(batch.row(i), halfSteps[i], reciprocals[i]);
        addToSets(batch.row(i), bitsInSets[i], lowSets, bitsInSets[8 + i], highSets);
      }
      batch.storeCoefficients(values, first, count);
      joinSets(count, nonzero, first);
    }
  }

  private void pass(int droppedBits) {
    AccurateDct.forward(batch);
    for (int i = 0; i < 8; i++) {
      AccurateDct.descale(batch.row(i), droppedBits, Short.MIN_VALUE, Short.MAX_VALUE);
    }
  }

  /**
   * Divides by the step and by the factor of 8 that the transform leaves, and rounds halves away
   * from zero.
   */
  private static void quantize(int[] row, int[] halfSteps, int[] reciprocals) {
    for (int x = 0; x < row.length; x++) {
      int sign = row[x] >> 31;
      int magnitude = ((Math.abs(row[x]) + halfSteps[x]) >> 3) * reciprocals[x];
      row[x] = ((magnitude >> RECIPROCAL_BITS) ^ sign) - sign;
    }
  }

  private static void addToSets(int[] row, int[] lowBits, int[] low, int[] highBits, int[] high) {
    for (int x = 0; x < row.length; x++) {
      int isNonzero = -Math.abs(row[x]) >> 31;
      int lowSet = low[x] | (lowBits[x] & isNonzero);
      high[x] |= highBits[x] & isNonzero;
      low[x] = lowSet;
    }
  }

  private void joinSets(int count, long[] nonzero, int first) {
    int step = batch.blocks();
    for (int b = 0; b < count; b++) {
      int low = 0;
      int high = 0;
      for (int j = 0; j < 8; j++) {
        low |= lowSets[j * step + b];
        high |= highSets[j * step + b];
      }
      nonzero[first + b] = (long) high << 32 | Integer.toUnsignedLong(low);
    }
  }
}
