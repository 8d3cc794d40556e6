package dev.millrace.format.jpeg;

import dev.millrace.format.jpeg.Coefficients.Row;
import dev.millrace.format.jpeg.dct.ZigZag;

/** Decodes a Huffman-coded scan of a progressive file (section G.2). */
final class ProgressiveDecoder extends ScanDecoder {
  private final BitReader bits;
  private final HuffmanTable[] tables;

  /** How many more blocks have no new coefficient in this scan. */
  private int emptyBlocks;

  ProgressiveDecoder(JpegInput input, Segments segments, Scan scan) {
    super(input, segments, scan);
    bits = new BitReader(input);
    boolean isDc = scan.first() == 0;
    tables = new HuffmanTable[isDc && scan.isRefinement() ? 0 : scan.parts().size()];
    for (int i = 0; i < tables.length; i++) {
      Scan.Part part = scan.parts().get(i);
      tables[i] =
          isDc
              ? HuffmanTable.ofDc(segments.dcCode(part.dcTable()))
              : new HuffmanTable(segments.acCode(part.acTable()));
    }
  }

  @Override
  boolean isExhausted() {
    return bits.isExhausted();
  }

  @Override
  void restart() {
    bits.restart();
    emptyBlocks = 0;
  }

  @Override
  void visit(int part, Row row, int x) {
    if (scan.first() == 0) {
      readDc(part, row.values(), 64 * x);
    } else if (scan.isRefinement()) {
      row.nonzero()[x] = refineAc(row.values(), 64 * x, row.nonzero()[x]);
    } else if (emptyBlocks > 0) {
      emptyBlocks--;
    } else {
      row.nonzero()[x] |= readAc(row.values(), 64 * x);
    }
  }

  private void readDc(int part, short[] values, int at) {
    if (scan.isRefinement()) {
      values[at] |= (short) (bits.read(1) << scan.lowBit());
    } else {
      predictions[part] += bits.readSigned(bits.readSymbol(tables[part]));
      values[at] = (short) (predictions[part] << scan.lowBit());
    }
  }

  /** Returns the set of the coefficients that it read. */
  private long readAc(short[] values, int at) {
    HuffmanTable table = tables[0];
    long nonzero = 0;
    for (int k = scan.first(); k <= scan.last(); k++) {
      int symbol = bits.readSymbol(table);
      int run = symbol >> 4;
      k += run;
      if ((symbol & 15) != 0) {
        values[at + ZigZag.position(k)] = (short) (bits.readSigned(symbol & 15) << scan.lowBit());
        nonzero |= 1L << Math.min(k, 63);
      } else if (run != 15) {
        emptyBlocks = (1 << run) + bits.read(run) - 1;
        break;
      }
    }
    return nonzero;
  }

  /**
   * Adds a bit to each coefficient. A run counts only those that are still 0, and is followed by a
   * bit for each of the others that it passes. Returns the new set of nonzero coefficients.
   */
  private long refineAc(short[] values, int at, long before) {
    HuffmanTable table = tables[0];
    long nonzero = before;
    long ahead = (-1L << scan.first()) & (-1L >>> (63 - scan.last()));
    while (emptyBlocks == 0 && ahead != 0) {
      int symbol = bits.readSymbol(table);
      int run = symbol >> 4;
      int value = 0;
      if ((symbol & 15) != 0) {
        value = (2 * bits.read(1) - 1) << scan.lowBit();
      } else if (run != 15) {
        emptyBlocks = (1 << run) + bits.read(run);
        break;
      }
      long zeros = ahead & ~nonzero;
      for (; run > 0; run--) {
        zeros &= zeros - 1;
      }
      long passed = ahead & (zeros ^ (zeros - 1));
      correct(values, at, passed & nonzero);
      ahead &= ~passed;
      if (value != 0) {
        int k = Math.min(Long.numberOfTrailingZeros(zeros), Math.min(scan.last() + 1, 63));
        values[at + ZigZag.position(k)] = (short) value;
        nonzero |= 1L << k;
      }
    }
    if (emptyBlocks > 0) {
      correct(values, at, ahead & nonzero);
      emptyBlocks--;
    }
    return nonzero;
  }

  /** Reads one more bit of the magnitude of each coefficient in a set. */
  private void correct(short[] values, int at, long set) {
    int lowBit = scan.lowBit();
    for (long left = set; left != 0; left &= left - 1) {
      int position = at + ZigZag.position(Long.numberOfTrailingZeros(left));
      int value = values[position];
      int step = (bits.read(1) << lowBit) & ~value;
      values[position] = (short) (value + step * ((value >> 31) | 1));
    }
  }
}
