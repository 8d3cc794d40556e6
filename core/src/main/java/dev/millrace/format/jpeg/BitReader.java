package dev.millrace.format.jpeg;

import dev.millrace.format.jpeg.dct.ZigZag;

/**
 * Reads Huffman-coded data. Past a marker it gives zeros.
 *
 * <p>It fetches bytes at the same moments as libjpeg-turbo, because in a file that is cut short
 * that decides which MCU meets the end.
 */
final class BitReader {
  private static final int LOOK_AHEAD = 8;
  private static final int EAGER_LOOK_AHEAD = 17;
  private static final int EAGER_BYTES = 6;

  private final JpegInput input;

  /** The next bits, from the top down, and then zeros. */
  private long buffer;

  /** How many bits the buffer holds; negative once more were taken than came before a marker. */
  private int count;

  private int lookAhead = LOOK_AHEAD;

  BitReader(JpegInput input) {
    this.input = input;
  }

  /** Chooses to fetch early, so that a word and its value are seldom split between fetches. */
  void setEager(boolean isEager) {
    lookAhead = isEager ? EAGER_LOOK_AHEAD : LOOK_AHEAD;
  }

  boolean isExhausted() {
    return count < 0;
  }

  /** Drops what is left of an interval. If the restart marker was missing, the data stays ended. */
  void restart() {
    buffer = 0;
    count = isExhausted() && input.hasPendingMarker() ? -1 : 0;
  }

  /** Reads from 0 to 16 bits. */
  int read(int bits) {
    if (count < bits) {
      fetch();
    }
    int value = (int) (buffer >>> 1 >>> (63 - bits));
    buffer <<= bits;
    count -= bits;
    return value;
  }

  /** Reads a coefficient or a difference of this many bits. */
  int readSigned(int size) {
    return signed(read(size), size);
  }

  /** Values whose first bit is 0 stand for the negative numbers of their size. */
  private static int signed(int value, int size) {
    int largest = (1 << size) - 1;
    return value - (largest & ((2 * value - largest) >> 31));
  }

  /** Reads a word. One that the code does not have counts as symbol 0. */
  int readSymbol(HuffmanTable table) {
    if (count < lookAhead) {
      fetch();
    }
    int entry = table.entries[(int) (buffer >>> -HuffmanTable.LOOKUP_BITS)];
    int length = HuffmanTable.wordLength(entry);
    if (length > Math.max(count, LOOK_AHEAD)) {
      return readLongSymbol(table);
    }
    buffer <<= length;
    count -= length;
    return HuffmanTable.symbol(entry);
  }

  private int readLongSymbol(HuffmanTable table) {
    int bits = read(LOOK_AHEAD + 1);
    for (int length = LOOK_AHEAD + 1; length <= HuffmanCode.MAX_LENGTH; length++) {
      int symbol = table.symbol(bits, length);
      if (symbol >= 0) {
        return symbol;
      }
      bits = bits << 1 | read(1);
    }
    return 0;
  }

  /**
   * Reads the 63 AC coefficients of a sequential block. Most of a file's bits pass through this
   * loop, so it keeps the buffer in registers and takes a word and its value in one step.
   */
  void readAcCoefficients(HuffmanTable table, short[] values, int at) {
    int[] entries = table.entries;
    long bits = buffer;
    int held = count;
    for (int k = 1; k < 64; k++) {
      if (held < lookAhead) {
        buffer = bits;
        count = held;
        fetch();
        bits = buffer;
        held = count;
      }
      int entry = entries[(int) (bits >>> -HuffmanTable.LOOKUP_BITS)];
      int taken = HuffmanTable.bitsWithValue(entry);
      int symbol;
      int value;
      if (taken <= held) {
        symbol = HuffmanTable.symbol(entry);
        value = (int) (bits >>> -taken) & ((1 << (symbol & 15)) - 1);
        bits <<= taken;
        held -= taken;
      } else {
        buffer = bits;
        count = held;
        symbol = readSymbol(table);
        value = read(symbol & 15);
        bits = buffer;
        held = count;
      }
      k += symbol >> 4;
      if ((symbol & 15) != 0) {
        values[at + ZigZag.position(k)] = (short) signed(value, symbol & 15);
      } else if (symbol != 0xf0) {
        break;
      }
    }
    buffer = bits;
    count = held;
  }

  private void fetch() {
    if (input.hasPendingMarker()) {
      return;
    }
    int bytes = lookAhead == EAGER_LOOK_AHEAD ? EAGER_BYTES : (Long.SIZE - count) >> 3;
    if (input.remaining() >= Long.BYTES) {
      long next = input.peekLong() & (-1L << (Long.SIZE - 8 * bytes));
      if (!Marker.hasByteOfOnes(next)) {
        buffer |= next >>> count;
        count += 8 * bytes;
        input.advance(bytes);
        return;
      }
    }
    fetchSingly(bytes);
  }

  private void fetchSingly(int bytes) {
    for (int left = bytes; left > 0; left--) {
      long next = input.readCodedByte();
      if (next < 0) {
        return;
      }
      count += 8;
      buffer |= next << (Long.SIZE - count);
    }
  }
}
