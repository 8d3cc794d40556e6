package dev.millrace.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** The fuzzer's bytes as a series of choices, and a record of what they came to. */
final class Script {
  private static final List<Long> EDGES =
      List.of(
          0L,
          1L,
          -1L,
          2L,
          -2L,
          3L,
          4L,
          7L,
          127L,
          128L,
          255L,
          256L,
          1L << 16,
          1L << 20,
          1L << 30,
          (long) Integer.MAX_VALUE,
          (long) Integer.MIN_VALUE,
          1L << 31,
          1L << 32,
          1L << 40,
          1L << 62,
          Long.MAX_VALUE,
          Long.MIN_VALUE);

  private final FuzzedDataProvider data;
  private final List<String> notes = new ArrayList<>();

  Script(FuzzedDataProvider data) {
    this.data = data;
  }

  /** Returns a number from 0 up to, but not including, the bound; 0 once the script has ended. */
  int below(int bound) {
    return data.consumeInt(0, bound - 1);
  }

  /** Is false once the script has ended. */
  boolean oneIn(int count) {
    return below(count) == count - 1;
  }

  <T> T pick(List<T> items) {
    return items.get(below(items.size()));
  }

  /** Returns a number that is near {@code old}, at an edge of some range, or arbitrary. */
  long number(long old) {
    return switch (below(8)) {
      case 0, 1, 2 -> old + below(7) - 3;
      case 3, 4, 5, 6 -> pick(EDGES);
      default -> data.consumeLong();
    };
  }

  /** Overwrites a few bytes within a range, which keeps every offset as it is. */
  void overwrite(byte[] bytes, int from, int to) {
    for (int left = to > from ? 1 + below(3) : 0; left > 0; left--) {
      int at = from + below(to - from);
      long value = number(bytes[at]);
      int width = Math.min(pick(List.of(1, 1, 1, 2, 4, 8)), to - at);
      for (int i = 0; i < width; i++) {
        bytes[at + i] = (byte) (value >> (8 * i));
      }
      note("at " + at + " wrote " + HexFormat.of().formatHex(bytes, at, at + width));
    }
  }

  /**
   * Returns a copy that is overwritten in places, cut short, or has a part replaced or repeated.
   */
  byte[] damaged(byte[] original) {
    int kind = below(6);
    if (kind < 2) {
      byte[] bytes = original.clone();
      overwrite(bytes, 0, bytes.length);
      return bytes;
    }
    int from = below(original.length + 1);
    int to = kind == 2 ? original.length : Math.min(original.length, from + below(32));
    var out = new ByteArrayOutputStream();
    out.write(original, 0, from);
    if (kind == 3) {
      for (int left = pick(List.of(2, 3, 300, 20_000)); left > 0; left--) {
        out.write(original, from, to - from);
      }
    } else if (kind > 3) {
      out.writeBytes(data.consumeBytes(below(16)));
    }
    note("replaced " + from + " to " + to + " by " + (out.size() - from) + " bytes");
    out.writeBytes(Arrays.copyOfRange(original, to, original.length));
    return out.toByteArray();
  }

  /** Returns the bytes as they are, except one time in {@code count}. */
  byte[] sometimesDamaged(int count, byte[] bytes) {
    return oneIn(count) ? damaged(bytes) : bytes;
  }

  void note(String step) {
    notes.add(step.substring(0, Math.min(step.length(), 300)));
  }

  @Override
  public String toString() {
    return String.join("; ", notes).replaceAll("\\s+", " ");
  }
}
