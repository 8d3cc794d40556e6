package dev.millrace.cli.scoring;

import static dev.millrace.host.Arguments.invalid;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Splits a CSV file into rows of cells, numbered as a spreadsheet shows them. */
final class CsvLines {
  /** A row, whose cells may have line breaks. An empty line has no cells. */
  record Line(long number, List<String> cells) {
    /** Returns the number of cells up to the last one that is not blank. */
    int width() {
      int width = cells.size();
      while (width > 0 && cells.get(width - 1).isBlank()) {
        width--;
      }
      return width;
    }

    long length() {
      return cells.stream().mapToLong(cell -> cell.length() + 1).sum();
    }
  }

  private final Path file;
  private final Handler handler;
  private final Iterator<Line> lines;

  /**
   * @param encoding the encoding, unless the file starts with a byte-order mark
   * @param padded whether spaces around a cell are layout, and not a part of it
   */
  CsvLines(Path file, InputStream in, Charset encoding, char separator, boolean padded) {
    this.file = file;
    this.handler = new Handler(padded);
    this.lines =
        CsvReader.builder()
            .detectBomHeader(true)
            .fieldSeparator(separator)
            .skipEmptyLines(false)
            .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
            .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
            .allowUnclosedQuote(false)
            .trimWhitespacesAroundQuotes(padded)
            .build(handler, in, encoding)
            .iterator();
  }

  /** Returns the next row, or null at the end. */
  @Nullable Line next() {
    try {
      return lines.hasNext() ? lines.next() : null;
    } catch (UncheckedIOException e) {
      throw InputFile.failure(file, Objects.requireNonNull(e.getCause()));
    } catch (CsvParseException _) {
      throw invalid(
          "%s, column %d: A quoted cell does not end with its closing quote. Put the whole cell in quotes, and double each quote inside it.",
          RowFormat.CSV.place(file, handler.rows + 1), handler.cells.size() + 1);
    }
  }

  private static final class Handler extends AbstractBaseCsvCallbackHandler<Line> {
    private final boolean padded;
    private List<String> cells = new ArrayList<>();
    private long rows;

    Handler(boolean padded) {
      this.padded = padded;
    }

    @Override
    protected void handleField(int index, char[] buffer, int offset, int length, boolean quoted) {
      var cell = new String(buffer, offset, length);
      cells.add(padded && !quoted ? cell.strip() : cell);
    }

    @Override
    protected Line buildRecord() {
      var line = new Line(++rows, cells);
      cells = new ArrayList<>(cells.size());
      return line;
    }
  }
}
