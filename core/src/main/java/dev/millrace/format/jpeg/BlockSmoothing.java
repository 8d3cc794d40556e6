package dev.millrace.format.jpeg;

import dev.millrace.format.jpeg.dct.ZigZag;
import java.util.Arrays;

/**
 * Estimates the low frequencies that a progressive file lacks, mostly because it is cut short, from
 * the DC coefficients of the 5 by 5 blocks around each block. It extends section K.8.
 */
final class BlockSmoothing {
  /** The DC coefficient and the first nine others, in zigzag order. */
  private static final int ESTIMATED = 10;

  private static final int UNKNOWN = -1;

  /** For each coefficient, the weights of the blocks in 256ths, where only DC has been read. */
  private static final int[][][] FROM_DC_ALONE = new int[ESTIMATED][][];

  /** The same, for coefficients 1 to 5, where some AC coefficients have been read. */
  private static final int[][][] BESIDE_AC = new int[6][][];

  static {
    int[] none = new int[5];
    FROM_DC_ALONE[0] =
        new int[][] {
          {-2, -6, -8, -6, -2},
          {-6, 6, 42, 6, -6},
          {-8, 42, 152, 42, -8},
          {-6, 6, 42, 6, -6},
          {-2, -6, -8, -6, -2}
        };
    FROM_DC_ALONE[1] =
        new int[][] {
          {-1, -1, 0, 1, 1},
          {-3, 13, 0, -13, 3},
          {-3, 38, 0, -38, 3},
          {-3, 13, 0, -13, 3},
          {-1, -1, 0, 1, 1}
        };
    FROM_DC_ALONE[2] = transposed(FROM_DC_ALONE[1]);
    FROM_DC_ALONE[4] =
        new int[][] {{-1, 0, 0, 0, 1}, {0, 9, 0, -9, 0}, none, {0, -9, 0, 9, 0}, {1, 0, 0, 0, -1}};
    FROM_DC_ALONE[5] =
        new int[][] {none, {0, 2, -5, 2, 0}, {1, 7, -14, 7, 1}, {0, 2, -5, 2, 0}, none};
    FROM_DC_ALONE[3] = transposed(FROM_DC_ALONE[5]);
    FROM_DC_ALONE[6] =
        new int[][] {none, {0, 1, 0, -1, 0}, {0, 2, 0, -2, 0}, {0, 1, 0, -1, 0}, none};
    FROM_DC_ALONE[9] = transposed(FROM_DC_ALONE[6]);
    FROM_DC_ALONE[7] = new int[][] {none, {0, 1, -3, 1, 0}, none, {0, -1, 3, -1, 0}, none};
    FROM_DC_ALONE[8] = transposed(FROM_DC_ALONE[7]);
    BESIDE_AC[1] = new int[][] {none, none, {-7, 50, 0, -50, 7}, none, none};
    BESIDE_AC[2] = transposed(BESIDE_AC[1]);
    BESIDE_AC[4] =
        new int[][] {
          {0, -1, 0, 1, 0}, {-1, 10, 0, -10, 1}, none, {1, -10, 0, 10, -1}, {0, 1, 0, -1, 0}
        };
    BESIDE_AC[5] = new int[][] {none, none, {-1, 13, -24, 13, -1}, none, none};
    BESIDE_AC[3] = transposed(BESIDE_AC[5]);
  }

  private final Frame frame;

  /** For each component and coefficient, the lowest bit that has been read. */
  private final int[][] lowBits;

  /** The same before each component's latest scan, which holds where the data ended early. */
  private final int[][] earlierLowBits;

  private int scans;
  private int lastBandWithData;

  BlockSmoothing(Frame frame) {
    this.frame = frame;
    lowBits = new int[frame.components().size()][ESTIMATED];
    for (int[] bits : lowBits) {
      Arrays.fill(bits, UNKNOWN);
    }
    earlierLowBits = lowBits.clone();
  }

  private static int[][] transposed(int[][] weights) {
    int[][] result = new int[5][5];
    for (int i = 0; i < 25; i++) {
      result[i / 5][i % 5] = weights[i % 5][i / 5];
    }
    return result;
  }

  /** Records what a scan has added. */
  void add(ScanDecoder finished) {
    Scan scan = finished.scan;
    if (++scans == 2) {
      // libjpeg-turbo estimates nothing past the end for a component that only the first scan had.
      Arrays.fill(earlierLowBits, new int[ESTIMATED]);
    }
    for (Scan.Part part : scan.parts()) {
      int index = part.component().index();
      earlierLowBits[index] = lowBits[index];
      lowBits[index] = lowBits[index].clone();
      for (int k = scan.first(); k <= scan.last() && k < ESTIMATED; k++) {
        lowBits[index][k] = scan.lowBit();
      }
    }
    lastBandWithData = finished.lastBandWithData();
  }

  /** Tells whether some coefficients are incomplete, and all components allow an estimate. */
  boolean applies(int[][] quantization) {
    boolean isIncomplete = false;
    for (int index = 0; index < lowBits.length; index++) {
      for (int k = 0; k < ESTIMATED; k++) {
        if (lowBits[index][0] == UNKNOWN || quantization[index][ZigZag.position(k)] == 0) {
          return false;
        }
        isIncomplete |= k > 0 && lowBits[index][k] != 0;
      }
    }
    return isIncomplete;
  }

  /** Returns a copy of row {@code y} with estimates in the blocks from {@code first} on. */
  short[] smooth(
      Coefficients coefficients, Component component, int[] quantization, int y, int first) {
    int band = y / component.down();
    int[] known = (band > lastBandWithData ? earlierLowBits : lowBits)[component.index()];
    boolean hasDcAlone = Arrays.stream(known, 1, ESTIMATED).allMatch(bit -> bit == UNKNOWN);
    int[][][] weights = hasDcAlone ? FROM_DC_ALONE : BESIDE_AC;
    short[][] rows = rowsAround(coefficients, component, y);
    short[] values = rows[2].clone();
    int last = frame.blocksAcross(component) - 1;
    for (int x = first; x <= last; x++) {
      for (int k = hasDcAlone ? 0 : 1; k < weights.length; k++) {
        int position = ZigZag.position(k);
        if (k == 0 || (known[k] != 0 && values[64 * x + position] == 0)) {
          long sum = quantization[0] * weigh(weights[k], rows, x, first, last);
          long step = quantization[position];
          long magnitude = (Math.abs(sum) + 128 * step) / (256 * step);
          if (k > 0 && known[k] > 0) {
            magnitude = Math.min(magnitude, (1 << known[k]) - 1);
          }
          values[64 * x + position] = (short) (Long.signum(sum) * magnitude);
        }
      }
    }
    return values;
  }

  /** libjpeg-turbo finds the edges as if all bands were as high as this one. */
  private short[][] rowsAround(Coefficients coefficients, Component component, int y) {
    int band = y / component.down();
    int height = frame.blocksDown(component, band);
    int above = band * height + y % component.down();
    int below = frame.bands() * height - 1 - above;
    short[][] rows = new short[5][];
    for (int i = 0; i < 5; i++) {
      rows[i] = coefficients.row(component, y + Math.clamp(i - 2, -above, below)).values();
    }
    return rows;
  }

  private static long weigh(int[][] weights, short[][] rows, int x, int first, int last) {
    int sum = 0;
    for (int j = 0; j < 5; j++) {
      int at = 64 * Math.clamp(x + j - 2, first, last);
      for (int i = 0; i < 5; i++) {
        sum += weights[i][j] * rows[i][at];
      }
    }
    return sum;
  }
}
