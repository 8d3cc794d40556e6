package dev.millrace.cli.scoring.csv;

import com.fasterxml.jackson.databind.JsonNode;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.List;

/** Writes rows of text, quoted so that spreadsheets and CSV readers see the same cells. */
public final class CsvRecords {
  private final Quotes quotes = new Quotes();
  private final CsvWriter csv;

  public CsvRecords(Writer out, char separator) {
    this.csv =
        CsvWriter.builder()
            .fieldSeparator(separator)
            .lineDelimiter(LineDelimiter.LF)
            .quoteStrategy(quotes)
            .build(out);
  }

  /** Returns a value as a cell shows it: text as it is, and a list or an object as JSON. */
  public static String text(JsonNode node) {
    return node.isNull() ? "" : node.isContainerNode() ? node.toString() : node.asText();
  }

  public void write(List<String> cells) throws IOException {
    quotes.isBlankRow = true;
    for (int i = 0; quotes.isBlankRow && i < cells.size(); i++) {
      quotes.isBlankRow = cells.get(i).isBlank();
    }
    try {
      csv.writeRecord(cells);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  public void flush() throws IOException {
    csv.flush();
  }

  private static final class Quotes implements QuoteStrategy {
    /** Without quotes, most readers would skip such a row. */
    boolean isBlankRow;

    @Override
    public boolean quoteEmpty(int line, int field) {
      return isBlankRow;
    }

    /** A spreadsheet may split at any of these, and would then see a cell start after it. */
    @Override
    public boolean quoteValue(int line, int field, String value) {
      return isBlankRow
          || value.indexOf(';') >= 0
          || value.indexOf('\t') >= 0
          || value.indexOf(',') >= 0;
    }
  }
}
