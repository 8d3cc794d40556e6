package dev.millrace.kernel.strings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** Changes the case of UTF-8 text as {@link String} does, whose answers it keeps in a table. */
final class CaseMapping {
  static final CaseMapping LOWER = new CaseMapping('A', text -> text.toLowerCase(Locale.ROOT));
  static final CaseMapping UPPER = new CaseMapping('a', text -> text.toUpperCase(Locale.ROOT));

  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  /** The only letter whose mapping depends on its neighbours, in the root locale. */
  private static final int CAPITAL_SIGMA = 0x3a3;

  private static final int MAX_WIDTH = 3;
  private static final int MAX_TEXT_BYTES = 1 << 28;
  private static final int NOT_IN_TABLE = -1;

  private final char a;
  private final UnaryOperator<String> rule;

  /**
   * For a character of up to three bytes, the bytes of its mapping from the low end, and their
   * number in the top byte; or 0 until it is met. Threads that race write the same value.
   */
  private final int[] table = new int[Character.MIN_SUPPLEMENTARY_CODE_POINT];

  private CaseMapping(char a, UnaryOperator<String> rule) {
    this.a = a;
    this.rule = rule;
  }

  byte[] ofAscii(byte[] text) {
    return Ascii.flipCase(text, a);
  }

  byte[] ofUtf8(byte[] text) {
    if (Ascii.endOfRun(text, 0) == text.length) {
      return ofAscii(text);
    }
    if (text.length > MAX_TEXT_BYTES) {
      return byRule(text);
    }
    // ASCII keeps its width, and two bytes become at most three.
    byte[] mapped = new byte[text.length + text.length / 2 + Integer.BYTES];
    int size = 0;
    for (int at = 0; at < text.length; ) {
      int width = Utf8.widthAt(text, at);
      int entry =
          width < 0 || width > MAX_WIDTH ? NOT_IN_TABLE : entry(Utf8.codePointAt(text, at, width));
      if (entry == NOT_IN_TABLE) {
        return byRule(text);
      }
      INTS.set(mapped, size, entry);
      size += entry >>> 24;
      at += width;
    }
    return Arrays.copyOf(mapped, size);
  }

  private byte[] byRule(byte[] text) {
    return rule.apply(new String(text, UTF_8)).getBytes(UTF_8);
  }

  private int entry(int code) {
    int entry = table[code];
    if (entry == 0) {
      byte[] mapped = rule.apply(Character.toString(code)).getBytes(UTF_8);
      entry =
          code == CAPITAL_SIGMA || mapped.length > MAX_WIDTH
              ? NOT_IN_TABLE
              : (int) INTS.get(Arrays.copyOf(mapped, Integer.BYTES), 0) | mapped.length << 24;
      table[code] = entry;
    }
    return entry;
  }
}
