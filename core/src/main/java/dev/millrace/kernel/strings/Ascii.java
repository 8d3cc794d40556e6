package dev.millrace.kernel.strings;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Rules for the ASCII bytes of a string, which leave all other bytes alone. */
final class Ascii {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final long TOP_BITS = ONES << 7;

  private Ascii() {}

  static boolean isSpace(byte b) {
    return b == ' ' || (b >= '\t' && b <= '\r');
  }

  static byte[] strip(byte[] text) {
    int from = 0;
    int to = text.length;
    while (from < to && isSpace(text[from])) {
      from++;
    }
    while (from < to && isSpace(text[to - 1])) {
      to--;
    }
    return to - from == text.length ? text : Arrays.copyOfRange(text, from, to);
  }

  /** Returns the position of the first byte from {@code from} on that is not ASCII, or the end. */
  static int endOfRun(byte[] text, int from) {
    int at = from;
    while (at <= text.length - Long.BYTES && ((long) LONGS.get(text, at) & TOP_BITS) == 0) {
      at += Long.BYTES;
    }
    while (at < text.length && text[at] >= 0) {
      at++;
    }
    return at;
  }

  /** Changes the case of the letters that have the same case as {@code a}. */
  static byte[] flipCase(byte[] text, char a) {
    byte[] flipped = new byte[text.length];
    int last = text.length - Long.BYTES;
    if (last < 0) {
      for (int i = 0; i < text.length; i++) {
        flipped[i] = (byte) flipEight(text[i], a);
      }
      return flipped;
    }
    for (int i = 0; i < last; i += Long.BYTES) {
      LONGS.set(flipped, i, flipEight((long) LONGS.get(text, i), a));
    }
    LONGS.set(flipped, last, flipEight((long) LONGS.get(text, last), a));
    return flipped;
  }

  /** Each sum sets the top bit of the bytes that reach a bound, and none carries into the next. */
  private static long flipEight(long bytes, char a) {
    long low = bytes & ~TOP_BITS;
    long letters = (low + (128 - a) * ONES) & ~(low + (128 - 26 - a) * ONES) & ~bytes & TOP_BITS;
    return bytes ^ (letters >>> 2);
  }
}
