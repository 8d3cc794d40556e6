package dev.millrace.format.jpeg;

import dev.millrace.format.jpeg.dct.ZigZag;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The bytes of a file that is being written: segments, and entropy-coded bits between them. */
final class JpegOutput {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  /** An AC coefficient of 8-bit samples has at most 10 bits and a sign. */
  private static final int VALUE_MASK = 2047;

  /** For the low bits of each coefficient, 256 * the bits that follow its word + their number. */
  private static final int[] VALUES = new int[VALUE_MASK + 1];

  static {
    for (int value = -VALUE_MASK / 2; value <= VALUE_MASK / 2; value++) {
      int size = Integer.SIZE - Integer.numberOfLeadingZeros(Math.abs(value));
      VALUES[value & VALUE_MASK] = ((value + (value >> 31)) & ((1 << size) - 1)) << 8 | size;
    }
  }

  private byte[] bytes = new byte[4096];
  private int size;
  private int firstCodedByte;

  /** Its low {@link #count} bits, fewer than 8, are those after the last whole byte. */
  private long buffer;

  private int count;

  void writeMarker(int marker) {
    writeByte(0xff);
    writeByte(marker);
  }

  /** Starts a segment whose contents have this length. */
  void startSegment(int marker, int length) {
    writeMarker(marker);
    writeShort(length + 2);
  }

  void writeByte(int value) {
    makeRoom(1);
    bytes[size++] = (byte) value;
  }

  void writeShort(int value) {
    writeByte(value >> 8);
    writeByte(value);
  }

  void writeBytes(byte[] values) {
    for (byte value : values) {
      writeByte(value);
    }
  }

  /** Starts the data of a scan. */
  void startBits() {
    firstCodedByte = size;
  }

  /**
   * Writes the low bits of a value, at most 32. Storing eight bytes each time costs less than a
   * branch on whether enough are ready.
   */
  void writeBits(int value, int bits) {
    makeRoom(Long.BYTES);
    buffer = buffer << bits | (value & ((1L << bits) - 1));
    count += bits;
    LONGS.set(bytes, size, buffer << -count);
    size += count >> 3;
    count &= 7;
  }

  /**
   * Does {@link ScanEncoder.Sink#coefficients} up to the first run of 16 zeros, and returns the
   * rest of the set. Most of a file's bits pass through this loop, so it keeps the buffer in
   * registers.
   *
   * @param words the word of each symbol, as 256 * bits + length
   */
  long writeCoefficients(int[] words, short[] values, int at, long set, int before) {
    makeRoom(64 * Integer.BYTES + Long.BYTES);
    byte[] out = bytes;
    long bits = buffer;
    int held = count;
    int end = size;
    long left = set;
    for (int next = before + 1; left != 0; left &= left - 1) {
      int k = Long.numberOfTrailingZeros(left);
      int run = k - next;
      if (run > 15) {
        break;
      }
      next = k + 1;
      int value = VALUES[values[at + ZigZag.position(k)] & VALUE_MASK];
      int word = words[run << 4 | (value & 15)];
      // A shift uses only the low bits of its distance, which here are the lengths.
      bits = (bits << word | word >> 8) << value | value >> 8;
      held += (word + value) & 0xff;
      LONGS.set(out, end, bits << -held);
      end += held >> 3;
      held &= 7;
    }
    buffer = bits;
    count = held;
    size = end;
    return left;
  }

  /** Ends a scan, and fills its last byte with ones. */
  void endBits() {
    writeBits(-1, -count & 7);
    byte[] coded = Arrays.copyOfRange(bytes, firstCodedByte, size);
    size = firstCodedByte;
    // A zero follows each byte of 0xff, which would otherwise start a marker.
    for (int from = 0, to; from < coded.length; from = to) {
      to = Math.min(nextByteOfOnes(coded, from), coded.length - 1) + 1;
      makeRoom(to - from);
      System.arraycopy(coded, from, bytes, size, to - from);
      size += to - from;
      if (coded[to - 1] == (byte) 0xff) {
        writeByte(0);
      }
    }
  }

  private static int nextByteOfOnes(byte[] coded, int from) {
    int at = from;
    while (at <= coded.length - Long.BYTES && !Marker.hasByteOfOnes((long) LONGS.get(coded, at))) {
      at += Long.BYTES;
    }
    while (at < coded.length && coded[at] != (byte) 0xff) {
      at++;
    }
    return at;
  }

  private void makeRoom(int more) {
    if (more > bytes.length - size) {
      bytes = Arrays.copyOf(bytes, (int) Math.min(2L * size + more, Integer.MAX_VALUE - 8));
    }
  }

  byte[] toByteArray() {
    return Arrays.copyOf(bytes, size);
  }
}
