package dev.millrace.format.jpeg;

import dev.millrace.format.jpeg.Coefficients.Row;
import dev.millrace.format.jpeg.dct.ZigZag;

/** Turns the blocks of a scan into symbols and bits: sequential (F.1.2) or progressive (G.1.2). */
final class ScanEncoder extends ScanWalk {
  /** Takes what a scan consists of. Tables 0 and 1 are for DC, and 2 and 3 for AC. */
  interface Sink {
    /** Takes a symbol, and the low {@code bits} bits of the value that follows it. */
    void symbol(int table, int symbol, int value, int bits);

    void bit(int value);

    /** Takes a number that follows a run of up to 15 zeros. */
    default void value(int table, int run, int value) {
      int size = Integer.SIZE - Integer.numberOfLeadingZeros(Math.abs(value));
      symbol(table, run << 4 | size, value + (value >> 31), size);
    }

    /** Takes a set of a block's AC coefficients, which follow number {@code before}. */
    default void coefficients(int table, short[] values, int at, long set, int before) {
      int previous = before;
      for (long left = set; left != 0; left &= left - 1) {
        int k = Long.numberOfTrailingZeros(left);
        for (; k - previous > 16; previous += 16) {
          symbol(table, SIXTEEN_ZEROS, 0, 0);
        }
        value(table, k - previous - 1, values[at + ZigZag.position(k)]);
        previous = k;
      }
    }
  }

  static final int FIRST_AC_TABLE = 2;

  private static final int SIXTEEN_ZEROS = 0xf0;
  private static final int MAX_EMPTY_BLOCKS = 0x7fff;

  /** libjpeg ends a run of blocks before another could fill its room for this many bits. */
  private static final int MAX_CORRECTIONS = 1000;

  private final Sink sink;
  private final int[] predictions;
  private final int[] dcTables;
  private final int[] acTables;

  /** The set of the AC coefficients that the scan covers. */
  private final long range;

  /** A block without the bits that later scans hold. */
  private final short[] shifted = new short[64];

  private int acTable;

  /** How many blocks have ended without that having been written. */
  private int emptyBlocks;

  /** Bits of known coefficients, which wait for the next symbol: those of ended blocks first. */
  private final byte[] corrections = new byte[MAX_CORRECTIONS];

  private int correctionCount;
  private int endedCorrections;

  ScanEncoder(Frame frame, Scan scan, Sink sink) {
    super(frame, scan);
    this.sink = sink;
    this.predictions = new int[scan.parts().size()];
    this.dcTables = new int[predictions.length];
    this.acTables = new int[predictions.length];
    for (int i = 0; i < predictions.length; i++) {
      dcTables[i] = scan.parts().get(i).dcTable();
      acTables[i] = FIRST_AC_TABLE + scan.parts().get(i).acTable();
    }
    this.range = (-1L << scan.first()) & (-1L >>> (63 - scan.last()));
  }

  @Override
  boolean startMcu(int band) {
    return true;
  }

  @Override
  void visit(int part, Row row, int x) {
    if (scan.first() == 0) {
      int value = row.values()[64 * x] >> scan.lowBit();
      if (scan.isRefinement()) {
        sink.bit(value);
      } else {
        sink.value(dcTables[part], 0, value - predictions[part]);
        predictions[part] = value;
      }
    }
    if (scan.last() > 0) {
      acTable = acTables[part];
      if (scan.isRefinement()) {
        refineAc(row.values(), 64 * x, row.nonzero()[x] & range);
      } else {
        writeAc(row.values(), 64 * x, row.nonzero()[x] & range);
      }
    }
  }

  /** Writes what is still held back. */
  void finish() {
    writeEmptyBlocks();
  }

  /** Returns those of a set of nonzero coefficients that have a bit set from {@code bit} up. */
  private static long reaching(int bit, short[] values, int at, long nonzero) {
    if (bit == 0) {
      return nonzero;
    }
    long set = 0;
    for (long left = nonzero; left != 0; left &= left - 1) {
      int k = Long.numberOfTrailingZeros(left);
      set |= (long) (-(Math.abs(values[at + ZigZag.position(k)]) >> bit) >>> 31) << k;
    }
    return set;
  }

  private void writeAc(short[] values, int at, long candidates) {
    long set = reaching(scan.lowBit(), values, at, candidates);
    if (set != 0) {
      writeEmptyBlocks();
      int before = Math.max(scan.first() - 1, 0);
      if (scan.lowBit() == 0) {
        sink.coefficients(acTable, values, at, set, before);
      } else {
        sink.coefficients(acTable, shift(values, at, set), 0, set, before);
      }
    }
    if (set >>> scan.last() == 0) {
      endBlock();
    }
  }

  private short[] shift(short[] values, int at, long set) {
    for (long left = set; left != 0; left &= left - 1) {
      int position = ZigZag.position(Long.numberOfTrailingZeros(left));
      int value = values[at + position];
      shifted[position] = (short) (Integer.signum(value) * (Math.abs(value) >> scan.lowBit()));
    }
    return shifted;
  }

  private void refineAc(short[] values, int at, long candidates) {
    long nonzero = reaching(scan.lowBit(), values, at, candidates);
    long known = reaching(scan.lowBit() + 1, values, at, nonzero);
    int next = scan.first();
    int run = 0;
    for (long left = nonzero; left != 0; left &= left - 1) {
      int k = Long.numberOfTrailingZeros(left);
      int value = values[at + ZigZag.position(k)];
      run += k - next;
      next = k + 1;
      // Zeros after the last new coefficient are covered by the end of the block.
      for (; run > 15 && (left & ~known) != 0; run -= 16) {
        writeBeforeCorrections(SIXTEEN_ZEROS, 0, 0);
      }
      if ((known & (1L << k)) != 0) {
        corrections[correctionCount++] = (byte) (Math.abs(value) >> scan.lowBit());
      } else {
        writeBeforeCorrections(run << 4 | 1, value < 0 ? 0 : 1, 1);
        run = 0;
      }
    }
    if ((nonzero & ~known) >>> scan.last() == 0) {
      endBlock();
    }
  }

  private void writeBeforeCorrections(int symbol, int value, int bits) {
    writeEmptyBlocks();
    sink.symbol(acTable, symbol, value, bits);
    writeCorrections(correctionCount);
  }

  private void endBlock() {
    emptyBlocks++;
    endedCorrections = correctionCount;
    if (!frame.isProgressive()
        || emptyBlocks == MAX_EMPTY_BLOCKS
        || correctionCount + 63 > MAX_CORRECTIONS) {
      writeEmptyBlocks();
    }
  }

  private void writeEmptyBlocks() {
    if (emptyBlocks > 0) {
      int bits = 31 - Integer.numberOfLeadingZeros(emptyBlocks);
      sink.symbol(acTable, bits << 4, emptyBlocks, bits);
      writeCorrections(endedCorrections);
      emptyBlocks = 0;
      endedCorrections = 0;
    }
  }

  private void writeCorrections(int count) {
    if (count > 0) {
      for (int i = 0; i < count; i++) {
        sink.bit(corrections[i]);
      }
      correctionCount -= count;
      System.arraycopy(corrections, count, corrections, 0, correctionCount);
    }
  }
}
