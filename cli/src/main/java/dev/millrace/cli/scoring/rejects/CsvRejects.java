package dev.millrace.cli.scoring.rejects;

import dev.millrace.cli.scoring.csv.CsvRecords;
import dev.millrace.cli.scoring.csv.Formulas;
import dev.millrace.cli.scoring.csv.TextCells;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RejectColumns;
import dev.millrace.cli.scoring.table.Row;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.stream.Stream;

/** Writes each row's place and reason, and then its cells, however many it has. */
public final class CsvRejects implements Rejects {
  private final CsvRecords csv;
  private final List<String> columns;
  private final boolean keyed;
  private final boolean verbatim;

  /**
   * @param keyed whether rows may hold more than the columns show, which takes one more column
   */
  public CsvRejects(
      Writer out, char separator, List<String> columns, boolean keyed, boolean verbatim)
      throws IOException {
    this.csv = new CsvRecords(out, separator);
    this.columns = columns;
    this.keyed = keyed;
    this.verbatim = verbatim;
    write(RejectColumns.PLACE, RejectColumns.REASON, RejectColumns.TEXT, columns);
  }

  @Override
  public void write(String place, String reason, Row row) throws IOException {
    List<String> cells =
        row.cells() instanceof TextCells table
            ? table.text()
            : row.cells().stream().map(CsvRejects::text).toList();
    Cell text = row.flaw() == null ? null : row.flaw().text();
    if (text != null) {
      write(place, reason, text(text), List.of()); // With blank cells it might be scored.
    } else {
      boolean isWhole = row.named() == null || columns.containsAll(row.named().keySet());
      write(place, reason, isWhole ? "" : JsonRejects.content(row, columns).toString(), cells);
    }
  }

  private void write(String place, String reason, String text, List<String> cells)
      throws IOException {
    csv.write(
        Stream.concat(
                keyed ? Stream.of(place, reason, text) : Stream.of(place, reason), cells.stream())
            .map(cell -> verbatim ? cell : Formulas.escaped(cell))
            .toList());
  }

  private static String text(Cell cell) {
    return CsvRecords.text(JsonCells.of(cell));
  }

  @Override
  public void finish() throws IOException {
    csv.flush();
  }
}
