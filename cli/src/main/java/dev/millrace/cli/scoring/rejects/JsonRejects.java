package dev.millrace.cli.scoring.rejects;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.cli.scoring.csv.TextCells;
import dev.millrace.cli.scoring.keyed.JsonRows;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RejectColumns;
import dev.millrace.cli.scoring.table.Row;
import java.io.IOException;
import java.io.StringWriter;
import java.io.Writer;
import java.util.List;

/** Writes a line for each row: an object with its place, its reason and the row. */
public final class JsonRejects implements Rejects {
  private final Writer out;
  private final ObjectWriter json;
  private final int highestPlain;
  private final List<String> columns;

  /**
   * @param ascii whether to escape all other characters, so that any --encoding reads them right
   */
  public JsonRejects(Writer out, List<String> columns, boolean ascii) {
    // In quotes, a NaN would come back as text, which an input of strings would take.
    this.json = JsonRows.MAPPER.writer().without(JsonWriteFeature.WRITE_NAN_AS_STRINGS);
    this.out = out;
    // Half a surrogate pair has no UTF-8, and an escaped U+FFFD stays one under any --encoding.
    this.highestPlain = ascii ? 0x7f : Character.MIN_SURROGATE - 1;
    this.columns = columns;
  }

  @Override
  public void write(String place, String reason, Row row) throws IOException {
    ObjectNode line = JsonRows.MAPPER.createObjectNode();
    line.put(RejectColumns.PLACE, place).put(RejectColumns.REASON, reason);
    Row.Flaw flaw = row.flaw();
    if (flaw != null && flaw.text() != null) {
      line.set(RejectColumns.TEXT, JsonCells.of(flaw.text()));
    } else if (flaw != null && row.cells() instanceof TextCells cells) {
      // With too many cells or too few, none of them can be given a column's name.
      cells.text().forEach(line.putArray(RejectColumns.TEXT)::add);
    } else if (row.cells() instanceof TextCells cells && cells.text().hasReplacement()) {
      // As a row of JSON, text that has lost characters would be scored as it is.
      line.put(RejectColumns.TEXT, content(row, columns).toString());
    } else {
      line.set(RejectColumns.ROW, content(row, columns));
    }
    var text = new StringWriter();
    try (JsonGenerator generator = json.createGenerator(text)) {
      generator.setHighestNonEscapedChar(highestPlain).writeTree(line);
    }
    out.write(text + "\n");
  }

  /** A column whose name is taken by an earlier one gets its number added. */
  static ObjectNode content(Row row, List<String> columns) {
    ObjectNode object = JsonRows.MAPPER.createObjectNode();
    if (row.named() != null) {
      row.named().forEach((name, cell) -> object.set(name, JsonCells.of(cell)));
      return object;
    }
    for (int i = 0; i < columns.size(); i++) {
      String name = columns.get(i);
      while (object.has(name)) {
        name += " (" + (i + 1) + ")";
      }
      object.set(name, JsonCells.of(row.cells().get(i)));
    }
    return object;
  }

  @Override
  public void finish() throws IOException {
    out.flush();
  }
}
