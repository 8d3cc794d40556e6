package dev.millrace.kernel.image;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.zip.DataFormatException;

/**
 * Undoes the filters of a PNG's rows. A pixel depends on the one to its left, so most loops keep
 * that in a long and take all its bytes at once. The bytes beyond it are overwritten by the next.
 */
final class PngFilters {
  /** How many bytes may be read and written beyond a row. */
  static final int PADDING = Long.BYTES;

  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long TOP_BITS = 0x8080808080808080L;

  private PngFilters() {}

  /**
   * Restores a row from the filter's number at {@code in[at]} and the bytes that follow it.
   *
   * @param margin the bytes in a pixel, at least 1; {@code above} and {@code row} start with this
   *     many zeros and end with the padding
   */
  static void undo(byte[] in, int at, int margin, byte[] above, byte[] row)
      throws DataFormatException {
    int end = row.length - PADDING;
    int shift = at + 1 - margin;
    switch (in[at]) {
      case 0 -> System.arraycopy(in, at + 1, row, margin, end - margin);
      case 1 -> addLeft(in, shift, margin, end, row);
      case 2 -> addAbove(in, shift, margin, end, above, row);
      case 3 -> addMean(in, shift, margin, end, above, row);
      case 4 -> addNearest(in, shift, margin, end, above, row);
      default -> throw new DataFormatException("a row has the unknown filter " + (in[at] & 0xff));
    }
  }

  private static void addLeft(byte[] in, int shift, int margin, int end, byte[] row) {
    long left = 0;
    for (int i = margin; i < end; i += margin) {
      left = addBytes(read(in, shift + i), left);
      LONGS.set(row, i, left);
    }
  }

  private static void addAbove(byte[] in, int shift, int from, int end, byte[] above, byte[] row) {
    for (int i = from; i < end; i += Long.BYTES) {
      LONGS.set(row, i, addBytes(read(in, shift + i), read(above, i)));
    }
  }

  private static void addMean(byte[] in, int shift, int margin, int end, byte[] above, byte[] row) {
    long left = 0;
    for (int i = margin; i < end; i += margin) {
      long up = read(above, i);
      left = addBytes(read(in, shift + i), (left & up) + (((left ^ up) >>> 1) & ~TOP_BITS));
      LONGS.set(row, i, left);
    }
  }

  private static void addNearest(
      byte[] in, int shift, int margin, int end, byte[] above, byte[] row) {
    for (int i = margin; i < end; i++) {
      int nearest = paeth(row[i - margin] & 0xff, above[i] & 0xff, above[i - margin] & 0xff);
      row[i] = (byte) (in[shift + i] + nearest);
    }
  }

  private static long read(byte[] bytes, int at) {
    return (long) LONGS.get(bytes, at);
  }

  /** Adds eight pairs of bytes, with no carry between them. */
  private static long addBytes(long a, long b) {
    return ((a & ~TOP_BITS) + (b & ~TOP_BITS)) ^ ((a ^ b) & TOP_BITS);
  }

  /**
   * Picks the neighbour nearest to left + up - corner, with masks, as branches would mispredict.
   */
  private static int paeth(int left, int up, int corner) {
    int toLeft = Math.abs(up - corner);
    int toUp = Math.abs(left - corner);
    int toCorner = Math.abs(left + up - 2 * corner);
    int best = left ^ ((left ^ up) & ((toUp - toLeft) >> 31));
    return best ^ ((best ^ corner) & ((toCorner - Math.min(toLeft, toUp)) >> 31));
  }
}
