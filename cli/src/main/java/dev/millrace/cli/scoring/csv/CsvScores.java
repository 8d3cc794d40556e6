package dev.millrace.cli.scoring.csv;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes CSV with a column for each element of each output. */
public final class CsvScores implements RowWriter {
  private final CsvRecords csv;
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
    this.csv = new CsvRecords(out, separator);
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
    csv.write(cells);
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
    csv.write(names.stream().map(this::guarded).toList());
  }

  private String text(JsonNode node) {
    return node.isTextual() ? guarded(node.textValue()) : CsvRecords.text(node);
  }

  /** Puts an apostrophe before text that a spreadsheet would run as a formula. */
  private String guarded(String text) {
    return !verbatim && Formulas.isFormula(text) ? "'" + text : text;
  }
}
