package dev.millrace.kernel.lookup;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Scalar keys and their values in dense arrays, under an index with linear probing. Any number of
 * threads may read it while none writes.
 */
final class EntryMap {
  private static final int ABSENT = -1;
  private static final int COST_PER_KEY = 40;
  private static final int KEYS_IN_GROUP = 512;
  private static final int MAX_CAPACITY = 1 << 29;

  private final LookupTable.Schema schema;
  private final int width;

  /** One more than the number of an entry, or 0. There are twice as many slots as entries fit. */
  private int[] slots = new int[0];

  private long[] codes = new long[0];
  private byte[] @Nullable [] texts = new byte[0][];
  private HostTensor values;
  private int size;

  EntryMap(LookupTable.Schema schema, int expectedSize) {
    this.schema = schema;
    this.width = schema.valueWidth();
    this.values = allocateValues(0);
    resize(Long.highestOneBit(Math.max(expectedSize, 4) * 2L - 1));
  }

  int size() {
    return size;
  }

  void find(HostTensor batch, HostTensor found, KernelCall call) {
    var keys = new Keys(batch);
    int[] entries = call.scratch(DType.INT32, batch.shape()).ints();
    call.workers()
        .forRanges(batch.size(), COST_PER_KEY, (from, to) -> search(keys, from, to, entries));
    if (width == 1 && values.array() instanceof long[] stored) {
      gatherIds(stored, entries, batch.size(), found.longs());
    } else {
      Rows.gather(values.array(), entries, batch.size(), width, found.array());
    }
  }

  /** Whether a key is present is hard to predict, so this picks with a mask. */
  private static void gatherIds(long[] stored, int[] entries, int count, long[] found) {
    for (int i = 0; i < count; i++) {
      int absent = entries[i] >> 31;
      found[i] = (found[i] & absent) | (stored[entries[i] & ~absent] & ~absent);
    }
  }

  /**
   * Finds the entries of many keys. Each round probes one slot for every key that is still
   * undecided, without a branch, so that the cache misses of different keys overlap.
   */
  private void search(Keys keys, int from, int to, int[] entries) {
    long[] wanted = new long[Math.min(to - from, KEYS_IN_GROUP)];
    int[] undecided = new int[wanted.length];
    for (int first = from, count; first < to; first += count) {
      count = Math.min(wanted.length, to - first);
      for (int i = 0; i < count; i++) {
        wanted[i] = keys.code(first + i);
        undecided[i] = i;
      }
      for (int round = 0, left = count; left > 0; round++) {
        left = probe(round, wanted, undecided, left, entries, first);
      }
      if (schema.keyType() == DType.STRING) {
        compareTexts(keys, wanted, undecided, count, entries, first);
      }
    }
  }

  /** Returns how many keys met another key's slot, and moves those to the front of the list. */
  private int probe(
      int round, long[] wanted, int[] undecided, int count, int[] entries, int first) {
    int mask = slots.length - 1;
    int left = 0;
    for (int k = 0; k < count; k++) {
      int i = undecided[k];
      int entry = slots[(home(wanted[i]) + round) & mask] - 1;
      int isPresent = ~(entry >> 31);
      long difference = codes[entry & isPresent] ^ wanted[i];
      entries[first + i] = entry;
      undecided[left] = i;
      left += (int) ((difference | -difference) >>> 63) & isPresent;
    }
    return left;
  }

  /** Searches again for any string that has only found another with the same fingerprint. */
  private void compareTexts(
      Keys keys, long[] wanted, int[] hits, int count, int[] entries, int first) {
    int hitCount = 0;
    for (int i = 0; i < count; i++) {
      hits[hitCount] = i;
      hitCount += (~entries[first + i] >>> 31) & Keys.ambiguity(wanted[i]);
    }
    for (int k = 0; k < hitCount; k++) {
      int at = first + hits[k];
      if (!Arrays.equals(texts[entries[at]], keys.text(at))) {
        entries[at] = slots[slotOf(wanted[hits[k]], keys.text(at))] - 1;
      }
    }
  }

  void putAll(HostTensor batch, HostTensor newValues) {
    var keys = new Keys(batch);
    for (int i = 0; i < batch.size(); i++) {
      int entry = findOrAdd(keys.code(i), keys.text(i));
      System.arraycopy(newValues.array(), i * width, values.array(), entry * width, width);
    }
  }

  /** Returns the stored value of each key of a batch, all of which are present. */
  HostTensor valuesOf(HostTensor batch) {
    var keys = new Keys(batch);
    int[] entries = new int[batch.size()];
    Arrays.setAll(entries, i -> slots[slotOf(keys.code(i), keys.text(i))] - 1);
    return Rows.take(values, entries);
  }

  void removeAll(HostTensor batch) {
    var keys = new Keys(batch);
    for (int i = 0; i < batch.size(); i++) {
      int slot = slotOf(keys.code(i), keys.text(i));
      int entry = slots[slot] - 1;
      if (entry != ABSENT) {
        vacate(slot);
        fillWithLast(entry);
      }
    }
  }

  LookupTable.Pairs export() {
    HostTensor keys =
        schema.keyType() == DType.STRING
            ? HostTensor.wrap(DType.STRING, Shape.of(size), texts)
            : HostTensor.ofLongs(schema.keyType(), Shape.of(size), codes);
    return new LookupTable.Pairs(keys.copy(), resizedValues(size));
  }

  /** Returns the slot that holds a key, or else the free one where it belongs. */
  private int slotOf(long code, byte @Nullable [] text) {
    int mask = slots.length - 1;
    for (int slot = home(code); ; slot = (slot + 1) & mask) {
      int entry = slots[slot] - 1;
      if (entry == ABSENT
          || (codes[entry] == code && (text == null || Arrays.equals(texts[entry], text)))) {
        return slot;
      }
    }
  }

  private int home(long code) {
    return (int) ((code * 0x9e3779b97f4a7c15L) >>> Long.numberOfLeadingZeros(slots.length - 1));
  }

  private int findOrAdd(long code, byte @Nullable [] text) {
    if (size == codes.length) {
      resize(2L * size);
    }
    int slot = slotOf(code, text);
    if (slots[slot] == 0) {
      codes[size] = code;
      texts[size] = text;
      slots[slot] = ++size;
    }
    return slots[slot] - 1;
  }

  /** Frees a slot, and moves back each later one whose search would now stop short of it. */
  private void vacate(int freed) {
    int mask = slots.length - 1;
    int hole = freed;
    for (int slot = (hole + 1) & mask; slots[slot] != 0; slot = (slot + 1) & mask) {
      if (((slot - home(codes[slots[slot] - 1])) & mask) >= ((slot - hole) & mask)) {
        slots[hole] = slots[slot];
        hole = slot;
      }
    }
    slots[hole] = 0;
  }

  private void fillWithLast(int entry) {
    int last = --size;
    if (entry != last) {
      slots[slotOf(codes[last], texts[last])] = entry + 1;
      codes[entry] = codes[last];
      texts[entry] = texts[last];
      System.arraycopy(values.array(), last * width, values.array(), entry * width, width);
    }
    texts[last] = null;
  }

  private void resize(long capacity) {
    if (capacity > MAX_CAPACITY) {
      throw StatusCode.RESOURCE_EXHAUSTED.error("A table holds at most %d keys.", MAX_CAPACITY);
    }
    values = resizedValues((int) capacity);
    codes = Arrays.copyOf(codes, (int) capacity);
    texts = Arrays.copyOf(texts, (int) capacity);
    slots = new int[2 * (int) capacity];
    for (int entry = 0; entry < size; entry++) {
      slots[slotOf(codes[entry], texts[entry])] = entry + 1;
    }
  }

  private HostTensor resizedValues(int count) {
    HostTensor resized = allocateValues(count);
    System.arraycopy(values.array(), 0, resized.array(), 0, size * width);
    return resized;
  }

  private HostTensor allocateValues(int count) {
    return HostTensor.zeros(schema.valueType(), Shape.of(count).concat(schema.valueShape()));
  }
}
