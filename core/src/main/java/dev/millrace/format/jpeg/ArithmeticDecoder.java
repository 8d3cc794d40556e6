package dev.millrace.format.jpeg;

import dev.millrace.format.jpeg.Coefficients.Row;
import dev.millrace.format.jpeg.dct.ZigZag;
import java.util.Arrays;

/** Decodes an arithmetic-coded scan, sequential (section F.2.4) or progressive (G.2). */
final class ArithmeticDecoder extends ScanDecoder {
  // Where the contexts for the sizes of large values start, from tables F.4 and F.5.
  private static final int DC_SIZES = 20;
  private static final int LOW_AC_SIZES = 189;
  private static final int HIGH_AC_SIZES = 217;

  /** How far the context for a value's bits is from the one that ended its size. */
  private static final int SIZE_TO_BITS = 14;

  private static final int TOO_LARGE = 0x8000;

  private final Segments segments;
  private final DecisionReader decisions;
  private final byte[][] dcContexts = new byte[16][64];
  private final byte[][] acContexts = new byte[16][256];

  /** For each part, the first of the contexts that suit the size of its last DC difference. */
  private final int[] dcClasses;

  /** Set by an impossible value, after which nothing can be read until the next restart. */
  private boolean isLost;

  ArithmeticDecoder(JpegInput input, Segments segments, Scan scan) {
    super(input, segments, scan);
    this.segments = segments;
    this.decisions = new DecisionReader(input);
    this.dcClasses = new int[scan.parts().size()];
  }

  @Override
  boolean isExhausted() {
    return false;
  }

  @Override
  void restart() {
    for (Scan.Part part : scan.parts()) {
      Arrays.fill(dcContexts[part.dcTable()], (byte) 0);
      Arrays.fill(acContexts[part.acTable()], (byte) 0);
    }
    Arrays.fill(dcClasses, 0);
    decisions.restart();
    isLost = false;
  }

  @Override
  void visit(int part, Row row, int x) {
    if (scan.first() == 0 && !isLost) {
      readDc(part, row.values(), 64 * x);
    }
    if (scan.last() > 0 && !isLost) {
      int table = scan.parts().get(part).acTable();
      if (scan.isRefinement()) {
        refineAc(acContexts[table], row.values(), 64 * x);
      } else {
        readAc(table, row.values(), 64 * x);
      }
    }
  }

  private void readDc(int part, short[] values, int at) {
    if (scan.isRefinement()) {
      values[at] |= (short) (decisions.read() ? 1 << scan.lowBit() : 0);
      return;
    }
    predictions[part] += readDifference(part);
    if (!isLost) {
      values[at] = (short) (predictions[part] << scan.lowBit());
    }
  }

  private int readDifference(int part) {
    int table = scan.parts().get(part).dcTable();
    byte[] contexts = dcContexts[table];
    int context = dcClasses[part];
    dcClasses[part] = 0;
    if (!decisions.read(contexts, context)) {
      return 0;
    }
    int sign = decisions.read(contexts, context + 1) ? 1 : 0;
    int excess =
        decisions.read(contexts, context + 2 + sign) ? readLarge(contexts, DC_SIZES, 1) : 0;
    int bounds = segments.dcConditioning(table);
    int topBit = Integer.highestOneBit(excess);
    if (topBit >= (1 << (bounds & 15)) >> 1) {
      dcClasses[part] = (topBit > (1 << (bounds >> 4)) >> 1 ? 12 : 4) + 4 * sign;
    }
    return sign == 1 ? -1 - excess : 1 + excess;
  }

  /** Reads a number of at least {@code least}, a power of two: its top bit, and then the others. */
  private int readLarge(byte[] contexts, int firstContext, int least) {
    int context = firstContext;
    int value = least;
    for (; decisions.read(contexts, context); context++) {
      value <<= 1;
      if (value == TOO_LARGE) {
        isLost = true;
        return 0;
      }
    }
    for (int bit = value >> 1; bit > 0; bit >>= 1) {
      value |= decisions.read(contexts, context + SIZE_TO_BITS) ? bit : 0;
    }
    return value;
  }

  /** Each coefficient has three contexts: for the end of the block, for 0, and for its size. */
  private void readAc(int table, short[] values, int at) {
    byte[] contexts = acContexts[table];
    for (int k = Math.max(scan.first(), 1); k <= scan.last(); k++) {
      if (decisions.read(contexts, 3 * k - 3)) {
        return;
      }
      while (!decisions.read(contexts, 3 * k - 2)) {
        if (++k > scan.last()) {
          isLost = true;
          return;
        }
      }
      int sign = decisions.read() ? -1 : 1;
      int excess = 0;
      if (decisions.read(contexts, 3 * k - 1)) {
        int sizes = k <= segments.acConditioning(table) ? LOW_AC_SIZES : HIGH_AC_SIZES;
        excess = decisions.read(contexts, 3 * k - 1) ? readLarge(contexts, sizes, 2) : 1;
      }
      if (isLost) {
        return;
      }
      values[at + ZigZag.position(k)] = (short) ((sign * (1 + excess)) << scan.lowBit());
    }
  }

  private void refineAc(byte[] contexts, short[] values, int at) {
    int step = 1 << scan.lowBit();
    int lastKnown = scan.last();
    while (lastKnown > 0 && values[at + ZigZag.position(lastKnown)] == 0) {
      lastKnown--;
    }
    for (int k = scan.first(); k <= scan.last(); k++) {
      if (k > lastKnown && decisions.read(contexts, 3 * k - 3)) {
        return;
      }
      while (values[at + ZigZag.position(k)] == 0 && !decisions.read(contexts, 3 * k - 2)) {
        if (++k > scan.last()) {
          isLost = true;
          return;
        }
      }
      int position = at + ZigZag.position(k);
      if (values[position] == 0) {
        values[position] = (short) (decisions.read() ? -step : step);
      } else if (decisions.read(contexts, 3 * k - 1)) {
        values[position] += (short) (values[position] < 0 ? -step : step);
      }
    }
  }
}
