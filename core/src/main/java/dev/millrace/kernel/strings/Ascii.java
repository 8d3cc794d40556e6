package dev.millrace.kernel.strings;

import java.util.Arrays;

/** Rules for the ASCII bytes of a string, which leave all other bytes alone. */
final class Ascii {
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

  /** Changes the case of the letters that have the same case as {@code a}. */
  static byte[] flipCase(byte[] text, char a) {
    byte[] flipped = text.clone();
    for (int i = 0; i < text.length; i++) {
      if (text[i] >= a && text[i] < a + 26) {
        flipped[i] = (byte) (text[i] ^ 0x20);
      }
    }
    return flipped;
  }
}
