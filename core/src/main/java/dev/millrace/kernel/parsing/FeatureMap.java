package dev.millrace.kernel.parsing;

import dev.millrace.kernel.FarmHash;
import java.util.Arrays;

/** Finds the values of wanted keys in a serialized map of features or of feature lists. */
final class FeatureMap {
  /** Where a value starts and ends if its key is absent. */
  static final int ABSENT = -1;

  private static final int KEY = Wire.tag(1, Wire.DELIMITED);
  private static final int VALUE = Wire.tag(2, Wire.DELIMITED);

  private final int field;
  private final byte[][] keys;

  /** One more than the number of a key, or 0; at least half are free. */
  private final int[] slots;

  /** For each key, the number of the first that equals it. */
  private final int[] firsts;

  /** Prepares to search the map that a record holds in the field with this number. */
  FeatureMap(int field, byte[][] keys) {
    this.field = field;
    this.keys = keys;
    slots = new int[Integer.highestOneBit(keys.length + 1) * 8];
    firsts = new int[keys.length];
    for (int i = 0; i < keys.length; i++) {
      int slot = slotOf(keys[i], 0, keys[i].length);
      if (slots[slot] == 0) {
        slots[slot] = i + 1;
      }
      firsts[i] = slots[slot] - 1;
    }
  }

  boolean hasKeys(byte[][] others) {
    return Arrays.deepEquals(keys, others);
  }

  /** Stores where the value of each key starts and ends. Of repeated keys, the last one counts. */
  void locate(byte[] record, Wire wire, int[] starts, int[] ends) {
    Arrays.fill(starts, ABSENT);
    Arrays.fill(ends, ABSENT);
    wire.seek(record, 0);
    for (int mapEnd; (mapEnd = wire.enterNext(field, record.length)) >= 0; ) {
      for (int entryEnd; (entryEnd = wire.enterNext(1, mapEnd)) >= 0; ) {
        readEntry(wire, entryEnd, starts, ends);
      }
    }
    for (int i = 0; i < firsts.length; i++) {
      starts[i] = starts[firsts[i]];
      ends[i] = ends[firsts[i]];
    }
  }

  private void readEntry(Wire wire, int limit, int[] starts, int[] ends) {
    byte[] bytes = wire.bytes;
    int keyStart = 0;
    int keyEnd = 0;
    int valueStart = 0;
    int valueEnd = 0;
    if (limit - wire.at > 2 && bytes[wire.at] == KEY && bytes[wire.at + 1] >= 0) {
      int afterKey = wire.at + 2 + bytes[wire.at + 1];
      if (wire.isShortField(VALUE, afterKey, limit)) {
        keyStart = wire.at + 2;
        keyEnd = afterKey;
        valueStart = afterKey + 2;
        valueEnd = limit;
        wire.at = limit;
      }
    }
    while (wire.at < limit) {
      int tag = wire.readTag(limit);
      if (tag == KEY) {
        keyEnd = wire.readEnd(limit);
        keyStart = wire.at;
        wire.at = keyEnd;
      } else if (tag == VALUE) {
        valueEnd = wire.readEnd(limit);
        valueStart = wire.at;
        wire.at = valueEnd;
      } else {
        wire.skip(tag, limit);
      }
    }
    int key = slots[slotOf(bytes, keyStart, keyEnd)] - 1;
    if (key >= 0) {
      starts[key] = valueStart;
      ends[key] = valueEnd;
    }
  }

  private int slotOf(byte[] bytes, int from, int to) {
    int mask = slots.length - 1;
    int slot = (int) FarmHash.fingerprint64(bytes, from, to - from) & mask;
    while (slots[slot] != 0) {
      byte[] key = keys[slots[slot] - 1];
      if (Arrays.equals(key, 0, key.length, bytes, from, to)) {
        break;
      }
      slot = (slot + 1) & mask;
    }
    return slot;
  }
}
