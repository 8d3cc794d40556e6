package dev.millrace.cli.scoring.table;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The rows of a file, of which the first few have been read ahead to learn its columns. */
public final class RowReader implements Iterator<Row> {
  private static final int PREVIEW_ROWS = 200;
  private static final int PREVIEW_BYTES = 1 << 20;

  /** Rows as large as the whole preview still need a title, a header and a value to be seen. */
  private static final int MIN_PREVIEW_ROWS = 4;

  private final List<String> columns;
  private final List<Row> preview;
  private final Supplier<@Nullable Row> rest;
  private final Numerals numerals;
  private int previewed;
  private @Nullable Row upcoming;
  private boolean ended;

  /**
   * @param columns the name of each of a row's cells, which may be blank or repeated
   * @param rest gives the rows after the preview, and then null
   */
  public RowReader(
      List<String> columns, List<Row> preview, Supplier<@Nullable Row> rest, Numerals numerals) {
    this.columns = columns;
    this.preview = preview;
    this.rest = rest;
    this.numerals = numerals;
  }

  /** Returns as many of the first items as make a preview. */
  public static <T> List<T> readAhead(Supplier<@Nullable T> items, ToLongFunction<T> size) {
    List<T> first = new ArrayList<>();
    long bytes = 0;
    while (first.size() < (bytes < PREVIEW_BYTES ? PREVIEW_ROWS : MIN_PREVIEW_ROWS)) {
      T item = items.get();
      if (item == null) {
        break;
      }
      first.add(item);
      bytes += size.applyAsLong(item);
    }
    return first;
  }

  public List<String> columns() {
    return columns;
  }

  public List<Row> preview() {
    return preview;
  }

  /** Returns how the file spells numbers in text. */
  public Numerals numerals() {
    return numerals;
  }

  @Override
  public boolean hasNext() {
    if (upcoming == null && !ended) {
      upcoming = previewed < preview.size() ? preview.get(previewed++) : rest.get();
      ended = upcoming == null;
    }
    return !ended;
  }

  @Override
  public Row next() {
    Row row = hasNext() ? upcoming : null;
    if (row == null) {
      throw new NoSuchElementException();
    }
    upcoming = null;
    return row;
  }
}
