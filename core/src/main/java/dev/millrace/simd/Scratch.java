package dev.millrace.simd;

import java.util.concurrent.atomic.AtomicReferenceArray;

/** A bounded, lock-free pool of the working arrays that a loop needs only while it runs. */
final class Scratch {
  static final float[] NONE = new float[0];

  private static final int SMALLEST = 10;
  private static final int LARGEST = 23;
  private static final int SLOTS =
      Integer.highestOneBit(8 * Runtime.getRuntime().availableProcessors());

  /** Keeps an array and its header within a power of two, which the collector's regions are. */
  private static final int HEADER = 16;

  private static final AtomicReferenceArray<float[]> FREE =
      new AtomicReferenceArray<>((LARGEST + 1) * SLOTS);

  private static volatile float[] zeros = new float[4096];

  private Scratch() {}

  /** A dirty array of at least {@code size} floats. */
  static float[] take(int size) {
    int power = power(size);
    if (power > LARGEST) {
      return new float[size];
    }
    for (int i = 0; i < SLOTS; i++) {
      int slot = slot(power, i);
      float[] array = FREE.get(slot);
      if (array != null && FREE.compareAndSet(slot, array, null)) {
        return array;
      }
    }
    return new float[(1 << power) - HEADER];
  }

  /** Returns an array that came from {@link #take}, or {@link #NONE}. */
  static void give(float[] array) {
    int power = power(array.length);
    for (int i = 0; i < SLOTS && power <= LARGEST && array.length > 0; i++) {
      int slot = slot(power, i);
      if (FREE.get(slot) == null && FREE.compareAndSet(slot, null, array)) {
        return;
      }
    }
  }

  /** At least {@code size} zeros, to be read only. */
  static float[] zeros(int size) {
    float[] array = zeros;
    if (array.length < size) {
      array = new float[size];
      zeros = array;
    }
    return array;
  }

  private static int power(int size) {
    return Math.max(SMALLEST, Long.SIZE - Long.numberOfLeadingZeros(size + HEADER - 1L));
  }

  /** Each thread starts at its own slot, and so tends to get back what its cache still holds. */
  private static int slot(int power, int probe) {
    return power * SLOTS + (int) ((Thread.currentThread().threadId() * 5 + probe) & (SLOTS - 1));
  }
}
