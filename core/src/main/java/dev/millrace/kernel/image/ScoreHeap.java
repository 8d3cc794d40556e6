package dev.millrace.kernel.image;

import java.util.Arrays;

/** A priority queue of indices: the highest score comes first, and of equals the lowest index. */
final class ScoreHeap {
  private long[] entries = new long[16];
  private int size;

  boolean isEmpty() {
    return size == 0;
  }

  void add(int index, float score) {
    long entry =
        ((long) flipNegative(Float.floatToIntBits(score + 0f)) << 32) | (~index & 0xffffffffL);
    if (size == entries.length) {
      entries = Arrays.copyOf(entries, 2 * size);
    }
    int at = size++;
    for (; at > 0 && entries[(at - 1) / 2] < entry; at = (at - 1) / 2) {
      entries[at] = entries[(at - 1) / 2];
    }
    entries[at] = entry;
  }

  /** Maps the bits of floats to integers in the same order, and back. */
  private static int flipNegative(int bits) {
    return bits < 0 ? bits ^ Integer.MAX_VALUE : bits;
  }

  float bestScore() {
    return Float.intBitsToFloat(flipNegative((int) (entries[0] >> 32)));
  }

  int removeBest() {
    int best = ~(int) entries[0];
    long last = entries[--size];
    int at = 0;
    for (int child = 1; child < size; at = child, child = 2 * at + 1) {
      if (child + 1 < size && entries[child + 1] > entries[child]) {
        child++;
      }
      if (entries[child] <= last) {
        break;
      }
      entries[at] = entries[child];
    }
    entries[at] = last;
    return best;
  }
}
