package dev.millrace.cli.scoring.csv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.kernel.strings.NumberSyntax;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/**
 * The cells of one CSV row. The short ones in ASCII share an array, so that a number is read
 * without ever becoming a string.
 */
public final class CsvCells extends AbstractList<String> implements RandomAccess {
  static final CsvCells NONE = new Builder().build();

  private static final int MAX_PACKED = 64;
  private static final int MAX_ASCII = 0x7f;

  private final byte[] packed;

  /** Where each cell starts in {@link #packed}, and where the last one ends. */
  private final int[] starts;

  /** The cells that are not packed, by their column. It ends with the last of them, or later. */
  private final @Nullable String[] others;

  private final long length;

  private CsvCells(byte[] packed, int[] starts, @Nullable String[] others, long length) {
    this.packed = packed;
    this.starts = starts;
    this.others = others;
    this.length = length;
  }

  @Override
  public int size() {
    return starts.length - 1;
  }

  @Override
  public String get(int index) {
    String other = index < others.length ? others[index] : null;
    return other != null
        ? other
        : new String(packed, starts[index], starts[index + 1] - starts[index], ISO_8859_1);
  }

  boolean isBlank(int index) {
    return (starts[index] == starts[index + 1] || packed[starts[index]] <= ' ')
        && get(index).isBlank();
  }

  /** Tells whether a cell has U+FFFD, which a decoder puts in place of bytes that are not text. */
  public boolean hasReplacement() {
    for (String other : others) {
      if (other != null && other.indexOf('\uFFFD') >= 0) {
        return true;
      }
    }
    return false;
  }

  /** Returns the number of characters, with one separator for each cell. */
  long length() {
    return length;
  }

  /** Reads a cell as {@link NumberSyntax#shortDecimal} does. */
  public double shortDecimal(int index, int point) {
    return NumberSyntax.shortDecimal(packed, starts[index], starts[index + 1], point);
  }

  /** Reads a cell as {@link NumberSyntax#shortInteger} does. */
  public long shortInteger(int index) {
    return NumberSyntax.shortInteger(packed, starts[index], starts[index + 1]);
  }

  /** Collects one row after another. */
  static final class Builder {
    private static final @Nullable String[] NO_OTHERS = {};

    private byte[] packed = new byte[MAX_PACKED];
    private int[] starts = new int[2];
    private @Nullable String[] others = NO_OTHERS;
    private long othersLength;
    private int size;

    int size() {
      return size;
    }

    void add(char[] text, int from, int length) {
      if (size + 1 == starts.length) {
        starts = Arrays.copyOf(starts, 2 * starts.length);
      }
      int start = starts[size];
      if (length <= MAX_PACKED && pack(text, from, length, start)) {
        starts[++size] = start + length;
        return;
      }
      if (size >= others.length) {
        others = Arrays.copyOf(others, starts.length);
      }
      others[size] = new String(text, from, length);
      othersLength += length;
      starts[++size] = start;
    }

    /** Copies a cell, and tells whether it is ASCII. */
    private boolean pack(char[] text, int from, int length, int start) {
      if (start + length > packed.length) {
        packed = Arrays.copyOf(packed, 2 * packed.length);
      }
      byte[] into = packed;
      int bits = 0;
      for (int i = 0; i < length; i++) {
        char next = text[from + i];
        bits |= next;
        into[start + i] = (byte) next;
      }
      return bits <= MAX_ASCII;
    }

    CsvCells build() {
      var cells =
          new CsvCells(
              Arrays.copyOf(packed, starts[size]),
              Arrays.copyOf(starts, size + 1),
              others,
              othersLength + starts[size] + size);
      others = NO_OTHERS;
      othersLength = 0;
      size = 0;
      return cells;
    }
  }
}
