package dev.millrace.kernel.strings;

import java.util.function.IntFunction;

/** What replaces a match. In it, {@code \0} to {@code \9} stand for groups. */
final class Rewrite {
  private final byte[] text;
  private int highestGroup = -1;
  private boolean hasBadEscape;

  Rewrite(byte[] text) {
    this.text = text;
    for (int i = 0; i < text.length; i++) {
      if (text[i] == '\\') {
        int escaped = ++i < text.length ? text[i] : 0;
        if (isDigit(escaped)) {
          highestGroup = Math.max(highestGroup, escaped - '0');
        } else {
          hasBadEscape |= escaped != '\\';
        }
      }
    }
  }

  /** Tells whether it needs more of a match than where that starts and ends. */
  boolean usesInnerGroups() {
    return highestGroup > 0;
  }

  /** RE2 changes nothing for a missing group, nor for a bad escape unless it replaces all. */
  boolean canApply(int groupCount, boolean all) {
    return highestGroup <= groupCount && (all || !hasBadEscape);
  }

  void expand(IntFunction<byte[]> groups, TextBuffer out) {
    for (int i = 0; i < text.length; i++) {
      if (text[i] != '\\') {
        out.add(text[i]);
        continue;
      }
      int escaped = ++i < text.length ? text[i] : 0;
      if (escaped == '\\') {
        out.add(text[i]);
      } else if (!isDigit(escaped)) {
        return;
      } else {
        out.add(groups.apply(escaped - '0'));
      }
    }
  }

  private static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }
}
