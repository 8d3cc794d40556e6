package dev.millrace.cli.scoring.table;

import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One row of a file.
 *
 * @param number where people find it, counting from 1: a spreadsheet's row, a line or a record
 * @param cells one for each of the file's columns
 * @param named all its cells, if they carry their names; some may have no column
 * @param flaw why it could not be divided into cells
 */
public record Row(
    long number, List<Cell> cells, @Nullable Map<String, Cell> named, @Nullable Flaw flaw) {
  /**
   * What is wrong with a row as a whole.
   *
   * @param reason starts with the row's place
   * @param text the row as it stands in the file, if its cells do not hold it
   */
  public record Flaw(MillraceException reason, @Nullable Cell text) {}

  public Row(long number, List<Cell> cells) {
    this(number, cells, null, null);
  }
}
