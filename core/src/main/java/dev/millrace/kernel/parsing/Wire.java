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

  /** Reads a float whose bytes are known to be there. */
  float readFloat() {
    at += Float.BYTES;
    return (float) FLOATS.get(bytes, at - Float.BYTES);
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
