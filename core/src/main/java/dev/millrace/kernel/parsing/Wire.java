package dev.millrace.kernel.parsing;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.types.MillraceException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * A cursor over protocol buffer bytes. It makes no object for a nested message: the caller keeps
 * the position where each message ends, and passes it as a limit.
 */
final class Wire {
  static final int VARINT = 0;
  static final int FIXED64 = 1;
  static final int DELIMITED = 2;
  static final int FIXED32 = 5;

  private static final VarHandle FLOATS =
      MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.LITTLE_ENDIAN);

  byte[] bytes = new byte[0];
  int at;

  static int tag(int field, int wireType) {
    return field << 3 | wireType;
  }

  void seek(byte[] record, int position) {
    bytes = record;
    at = position;
  }

  int readTag(int limit) {
    return (int) readVarint(limit);
  }

  long readVarint(int limit) {
    if (at < limit && bytes[at] >= 0) {
      return bytes[at++];
    }
    return readLongVarint(limit);
  }

  /** This is apart so that the usual case is small enough to be inlined everywhere. */
  private long readLongVarint(int limit) {
    long value = 0;
    for (int shift = 0; at < limit && shift < Long.SIZE; shift += 7) {
      byte next = bytes[at++];
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw malformed();
  }

  /** Reads the length of a delimited field, and returns where the field ends. */
  int readEnd(int limit) {
    return endAfter(readVarint(limit), limit);
  }

  /** Reads the floats that are known to lie before {@code end}, and returns their number. */
  int readFloats(int end, float[] into, int offset) {
    byte[] source = bytes;
    int start = at;
    int count = (end - start) / Float.BYTES;
    for (int i = 0; i < count; i++) {
      into[offset + i] = (float) FLOATS.get(source, start + i * Float.BYTES);
    }
    at = end;
    return count;
  }

  /**
   * Tells whether {@code [from, to)} is exactly one delimited field with this tag, whose length
   * takes one byte. Most of a usual example is made of such fields, and can skip the general loops.
   */
  boolean isShortField(int tag, int from, int to) {
    return to - from >= 2 && bytes[from] == tag && bytes[from + 1] == to - from - 2;
  }

  /** Moves into the next delimited field with this number and returns its end, or else -1. */
  int enterNext(int field, int limit) {
    while (at < limit) {
      int tag = readTag(limit);
      if (tag == tag(field, DELIMITED)) {
        return readEnd(limit);
      }
      skip(tag, limit);
    }
    return -1;
  }

  /** Moves past the value of the field whose tag was just read. */
  void skip(int tag, int limit) {
    if (tag >>> 3 == 0) {
      throw malformed();
    }
    switch (tag & 7) {
      case VARINT -> readVarint(limit);
      case FIXED64 -> at = endAfter(Long.BYTES, limit);
      case DELIMITED -> at = readEnd(limit);
      case FIXED32 -> at = endAfter(Integer.BYTES, limit);
      default -> throw malformed();
    }
  }

  private int endAfter(long length, int limit) {
    if (length < 0 || length > limit - at) {
      throw malformed();
    }
    return at + (int) length;
  }

  MillraceException malformed() {
    return invalid("The bytes are not a serialized example: see byte %d of %d.", at, bytes.length);
  }
}
