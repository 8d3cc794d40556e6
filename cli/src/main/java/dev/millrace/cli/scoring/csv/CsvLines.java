package dev.millrace.cli.scoring.csv;

import static dev.millrace.host.Arguments.invalid;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.RowFormat;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Splits a CSV file into rows of cells, numbered as a spreadsheet shows them. */
final class CsvLines {
  /**
   * The longest cell, in characters. Without a limit, one stray quote would draw the rest of a
   * large file into the heap.
   */
  private static final int MAX_CELL =
      Math.clamp(Runtime.getRuntime().maxMemory() / 8, 1 << 20, 1 << 30);

  /** A row, whose cells may have line breaks. An empty line has no cells. */
  record Line(long number, CsvCells cells, boolean hasQuotes) {
    /** Tells whether it holds nothing but separators and spaces. What is in quotes is a value. */
    boolean isBlank() {
      return !hasQuotes && width() == 0;
    }

    boolean hasOnlyNumbers() {
      return cells.stream().allMatch(cell -> cell.isBlank() || Numerals.isNumber(cell));
    }

    /** Returns the number of cells up to the last one that is not blank. */
    int width() {
      int width = cells.size();
      while (width > 0 && cells.isBlank(width - 1)) {
        width--;
      }
      return width;
    }

    long length() {
      return cells.length();
    }
  }

  private final Path file;
  private final char separator;
  private final Handler handler;
  private final Iterator<Line> lines;

  /**
   * @param encoding the encoding, unless the file starts with a byte-order mark
   * @param padded whether spaces around a cell are layout, and not a part of it
   */
  CsvLines(Path file, InputStream in, Charset encoding, char separator, boolean padded) {
    this.file = file;
    this.separator = separator;
    this.handler = new Handler(padded);
    this.lines =
        CsvReader.builder()
            .detectBomHeader(true)
            .fieldSeparator(separator)
            .skipEmptyLines(false)
            .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
            .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
            .maxBufferSize(MAX_CELL)
            .allowUnclosedQuote(false)
            .trimWhitespacesAroundQuotes(padded)
            .build(handler, in, encoding)
            .iterator();
  }

  char separator() {
    return separator;
  }

  /** Returns the next row, or null at the end. */
  @Nullable Line next() {
    try {
      return lines.hasNext() ? lines.next() : null;
    } catch (UncheckedIOException e) {
      throw InputFile.failure(file, Objects.requireNonNull(e.getCause()));
    } catch (CsvParseException e) {
      if (e.getCause() instanceof OutOfMemoryError full) {
        throw full; // FastCSV wraps this too, but the file is not to blame.
      }
      throw invalid(
          "%s, column %d: %s",
          RowFormat.CSV.place(file, handler.rows + 1), handler.cells.size() + 1, diagnosis(e));
    }
  }

  /** FastCSV has one type of exception for both mistakes. */
  private static String diagnosis(CsvParseException failure) {
    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
    return String.valueOf(cause.getMessage()).contains("buffer size")
        ? "The cell is longer than the "
            + MAX_CELL
            + " characters that this heap allows. Raise -Xmx in MILLRACE_OPTS, or if no cell is that long, close the quote that starts this one."
        : "A quoted cell does not end with its closing quote. Put the whole cell in quotes, and double each quote inside it. The row cannot be set aside, since its end is unknown.";
  }

  private static final class Handler extends AbstractBaseCsvCallbackHandler<Line> {
    private final boolean padded;
    private final CsvCells.Builder cells = new CsvCells.Builder();
    private boolean hasQuotes;
    private long rows;

    Handler(boolean padded) {
      this.padded = padded;
    }

    @Override
    protected void handleField(int index, char[] buffer, int offset, int length, boolean quoted) {
      int from = offset;
      int to = offset + length;
      if (padded && !quoted) {
        while (from < to && Character.isWhitespace(buffer[from])) {
          from++;
        }
        while (from < to && Character.isWhitespace(buffer[to - 1])) {
          to--;
        }
      }
      cells.add(buffer, from, to - from);
      hasQuotes |= quoted;
    }

    @Override
    protected Line buildRecord() {
      var line = new Line(++rows, cells.build(), hasQuotes);
      hasQuotes = false;
      return line;
    }
  }
}
