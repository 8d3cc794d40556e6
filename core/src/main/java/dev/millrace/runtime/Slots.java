package dev.millrace.runtime;

import java.util.Arrays;
import java.util.function.IntConsumer;

/** The slots whose values are dropped at one point of a plan. It is filled in while planning. */
final class Slots {
  private int[] slots = new int[2];
  private int count;

  void add(int slot) {
    slots = count == slots.length ? Arrays.copyOf(slots, 2 * count) : slots;
    slots[count++] = slot;
  }

  boolean contains(int slot) {
    for (int i = 0; i < count; i++) {
      if (slots[i] == slot) {
        return true;
      }
    }
    return false;
  }

  void forEach(IntConsumer action) {
    Arrays.stream(slots, 0, count).forEach(action);
  }

  void release(Frame frame) {
    for (int i = 0; i < count; i++) {
      frame.release(slots[i]);
    }
  }
}
