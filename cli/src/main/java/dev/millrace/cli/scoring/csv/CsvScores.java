package dev.millrace.cli.scoring.csv;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes CSV with a column for each element of each output. */
public final class CsvScores implements RowWriter {
  private static final String FORMULA_STARTS = "=+-@";

  private final Quotes quotes = new Quotes();
  private final CsvWriter csv;
  private final List<String> keptNames;
  private final List<TensorSpec> outputs;
  private final boolean verbatim;

  /** The shapes that the header was written for: those of the first row. */
  private @Nullable List<Shape> shapes;

  public CsvScores(
      Writer out,
      char separator,
      List<String> keptNames,
      List<TensorSpec> outputs,
      boolean verbatim) {
    this.csv =
        CsvWriter.builder()
            .fieldSeparator(separator)
            .lineDelimiter(LineDelimiter.LF)
            .quoteStrategy(quotes)
            .build(out);
    this.keptNames = keptNames;
    this.outputs = outputs;
    this.verbatim = verbatim;
  }

  @Override
  public void write(List<Cell> kept, List<HostTensor> values) throws IOException {
    if (shapes == null) {
      shapes = values.stream().map(HostTensor::shape).toList();
      writeHeader(shapes);
    }
    List<String> cells = new ArrayList<>();
    for (Cell cell : kept) {
      cells.add(cell instanceof Cell.Text(String text) ? guarded(text) : text(JsonCells.of(cell)));
    }
    for (int i = 0; i < values.size(); i++) {
      if (!values.get(i).shape().equals(shapes.get(i))) {
        throw invalid(
            "Output '%s' has shape %s here and %s in the first row, so it does not fit CSV's columns. Write a .jsonl file.",
            outputs.get(i).name(), values.get(i).shape(), shapes.get(i));
      }
      for (JsonNode element : JsonCells.elements(values.get(i))) {
        cells.add(text(element));
      }
    }
    writeRecord(cells);
  }

  @Override
  public void finish() throws IOException {
    if (shapes == null) {
      writeHeader(outputs.stream().map(TensorSpec::shape).toList());
    }
    csv.flush();
  }

  private void writeHeader(List<Shape> sizes) throws IOException {
    List<String> names = new ArrayList<>(keptNames);
    for (int i = 0; i < sizes.size(); i++) {
      long count = Math.abs(sizes.get(i).elementCount()); // An unknown size gets one column.
      for (int element = 0; element < count; element++) {
        names.add(outputs.get(i).name() + (count == 1 ? "" : "_" + element));
      }
    }
    Set<String> seen = new HashSet<>();
    for (String name : names) {
      require(
          seen.add(name),
          "The output would have two columns named %s. Rename a kept one with --keep NEW=COLUMN, or write a .jsonl file.",
          quoted(name));
    }
    writeRecord(names.stream().map(this::guarded).toList());
  }

  private void writeRecord(List<String> cells) throws IOException {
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

  private String text(JsonNode node) {
    if (node.isTextual()) {
      return guarded(node.textValue());
    }
    return node.isNull() ? "" : node.isContainerNode() ? node.toString() : node.asText();
  }

  /** Puts an apostrophe before text that a spreadsheet would run as a formula. */
  private String guarded(String text) {
    String start = text.stripLeading();
    boolean formula =
        text.startsWith("\t")
            || text.startsWith("\r")
            || (!start.isEmpty()
                && FORMULA_STARTS.indexOf(start.charAt(0)) >= 0
                && !(start.startsWith("-") && Numerals.isNumber(start)));
    return formula && !verbatim ? "'" + text : text;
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
