package dev.millrace.kernel;

import java.util.Arrays;

/** A stable sort of positions by keys, in time that is linear in their number. */
public final class RadixSort {
  /** The counts of so many digits, and the places that they write to, stay in the cache. */
  private static final int MAX_DIGIT_BITS = 11;

  private static final int MAX_INSERTED = 48;

  private RadixSort() {}

  /** Returns the positions of the keys in ascending order. Equal keys keep their order. */
  public static int[] order(long[] keys) {
    int[] positions = new int[keys.length];
    Arrays.setAll(positions, i -> i);
    return reorder(positions, keys);
  }

  /**
   * Sorts all positions, given in any order, by their keys. Those with equal keys keep their order.
   *
   * @param positions is overwritten, and may be returned
   */
  public static int[] reorder(int[] positions, long[] keys) {
    if (positions.length <= MAX_INSERTED) {
      insert(positions, keys);
      return positions;
    }
    long least = keys[0];
    for (long key : keys) {
      least = Math.min(least, key);
    }
    long differing = 0;
    for (long key : keys) {
      differing |= key - least;
    }
    int widest = Math.min(MAX_DIGIT_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(keys.length));
    int[] starts = new int[1 << widest];
    int[] from = positions;
    int[] to = new int[from.length];
    // Only the bits in which keys differ need a pass.
    while (differing != 0) {
      int shift = Long.numberOfTrailingZeros(differing);
      distribute(from, keys, least, shift, starts, to);
      differing &= ~((starts.length - 1L) << shift);
      int[] spare = from;
      from = to;
      to = spare;
    }
    return from;
  }

  /** Sorts by the digit at {@code shift} of each key's distance from the least. */
  private static void distribute(
      int[] from, long[] keys, long least, int shift, int[] starts, int[] to) {
    int mask = starts.length - 1;
    Arrays.fill(starts, 0);
    for (long key : keys) {
      starts[(int) ((key - least) >>> shift) & mask]++;
    }
    for (int digit = 0, start = 0; digit < starts.length; digit++) {
      int count = starts[digit];
      starts[digit] = start;
      start += count;
    }
    for (int position : from) {
      to[starts[(int) ((keys[position] - least) >>> shift) & mask]++] = position;
    }
  }

  private static void insert(int[] positions, long[] keys) {
    for (int i = 1; i < positions.length; i++) {
      int position = positions[i];
      int hole = i;
      for (; hole > 0 && keys[positions[hole - 1]] > keys[position]; hole--) {
        positions[hole] = positions[hole - 1];
      }
      positions[hole] = position;
    }
  }
}
