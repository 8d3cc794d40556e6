package dev.millrace.kernel.parsing;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.List;

/**
 * The serialized {@code Feature} messages of one key: one for each record, or for each step of a
 * feature list. Their values are first counted, so that they can then be decoded straight into an
 * output of the right size.
 */
final class Cells {
  /** The count of a feature that is absent, or is of no kind. */
  static final int MISSING = -1;

  private static final List<DType> KINDS = List.of(DType.STRING, DType.FLOAT32, DType.INT64);
  private static final int DELIMITED_VALUE = Wire.tag(1, Wire.DELIMITED);

  private final DType dtype;
  private final int listField;
  private final int singleValue;
  private int[] starts;
  private int[] ends;
  private int[] counts;

  Cells(DType dtype, int capacity) {
    this.dtype = dtype;
    listField = dtype == DType.STRING ? 1 : dtype == DType.FLOAT32 ? 2 : 3;
    singleValue = Wire.tag(1, dtype == DType.FLOAT32 ? Wire.FIXED32 : Wire.VARINT);
    starts = new int[capacity];
    ends = new int[capacity];
    counts = new int[capacity];
  }

  void ensureCapacity(int needed) {
    if (needed > counts.length) {
      starts = Arrays.copyOf(starts, 2 * needed);
      ends = Arrays.copyOf(ends, 2 * needed);
      counts = Arrays.copyOf(counts, 2 * needed);
    }
  }

  /** Returns the number of values in a cell, or {@link #MISSING}. */
  int count(int cell) {
    return counts[cell];
  }

  /**
   * Checks and counts the feature at {@code [from, to)} of the cursor's record, and moves past it.
   */
  void scan(int cell, Wire wire, int from, int to) {
    if (wire.isShortField(Wire.tag(listField, Wire.DELIMITED), from, to)
        && wire.isShortField(DELIMITED_VALUE, from + 2, to)) {
      starts[cell] = from + 2;
      ends[cell] = to;
      wire.at = from + 4;
      counts[cell] = dtype == DType.STRING ? 1 : countPacked(wire, to);
      wire.at = to;
      return;
    }
    counts[cell] = MISSING;
    for (wire.at = from; wire.at < to; ) {
      int tag = wire.readTag(to);
      int field = tag >>> 3;
      if (tag == Wire.tag(listField, Wire.DELIMITED)) {
        ends[cell] = wire.readEnd(to);
        starts[cell] = wire.at;
        counts[cell] = countValues(wire, ends[cell]);
      } else if (field >= 1 && field <= KINDS.size()) {
        throw invalid("The values are %s, but %s is expected.", KINDS.get(field - 1), dtype);
      } else {
        wire.skip(tag, to);
      }
    }
  }

  private int countValues(Wire wire, int limit) {
    int count = 0;
    while (wire.at < limit) {
      int tag = wire.readTag(limit);
      if (tag == DELIMITED_VALUE) {
        int end = wire.readEnd(limit);
        count += dtype == DType.STRING ? 1 : countPacked(wire, end);
        wire.at = end;
      } else {
        count += tag == singleValue && dtype != DType.STRING ? 1 : 0;
        wire.skip(tag, limit);
      }
    }
    return count;
  }

  private int countPacked(Wire wire, int end) {
    int length = end - wire.at;
    boolean floats = dtype == DType.FLOAT32;
    if (floats ? length % Float.BYTES != 0 : length > 0 && wire.bytes[end - 1] < 0) {
      throw wire.malformed();
    }
    if (floats) {
      return length / Float.BYTES;
    }
    int count = 0;
    for (int i = wire.at; i < end; i++) {
      count += ~wire.bytes[i] >>> 31;
    }
    return count;
  }

  /** Decodes the values of a cell, which lies in this record, into an array from {@code at} on. */
  void decode(int cell, byte[] record, Wire wire, Object array, int at) {
    int limit = ends[cell];
    int next = at;
    wire.seek(record, starts[cell]);
    if (wire.isShortField(DELIMITED_VALUE, wire.at, limit)) {
      wire.at += 2;
      next = decodeRun(wire, limit, array, next);
    }
    while (wire.at < limit) {
      int tag = wire.readTag(limit);
      if (tag == DELIMITED_VALUE) {
        next = decodeRun(wire, wire.readEnd(limit), array, next);
      } else if (tag == singleValue && dtype != DType.STRING) {
        int start = wire.at;
        wire.skip(tag, limit);
        int end = wire.at;
        wire.at = start;
        next = decodeRun(wire, end, array, next);
      } else {
        wire.skip(tag, limit);
      }
    }
  }

  private static int decodeRun(Wire wire, int end, Object array, int at) {
    int next = at;
    if (array instanceof float[] floats) {
      next += wire.readFloats(end, floats, next);
    } else if (array instanceof long[] longs) {
      while (wire.at < end) {
        longs[next++] = wire.readVarint(end);
      }
    } else {
      ((byte[][]) array)[next++] = Arrays.copyOfRange(wire.bytes, wire.at, end);
      wire.at = end;
    }
    return next;
  }
}
