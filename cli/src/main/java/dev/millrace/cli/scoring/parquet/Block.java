package dev.millrace.cli.scoring.parquet;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Consecutive rows of a table. A column is read from the file when it is first asked for. */
final class Block {
  private final Path file;
  private final List<String> subjects;
  private final int rows;
  private final IntFunction<ColumnValues> reader;
  private final @Nullable ColumnValues[] columns;

  /**
   * @param subjects words such as "column 'age'", for each column
   */
  Block(Path file, List<String> subjects, int rows, IntFunction<ColumnValues> reader) {
    this.file = file;
    this.subjects = subjects;
    this.rows = rows;
    this.reader = reader;
    this.columns = new ColumnValues[subjects.size()];
  }

  int rows() {
    return rows;
  }

  int columns() {
    return columns.length;
  }

  ColumnValues values(int column) {
    ColumnValues values = columns[column];
    if (values == null) {
      values = reader.apply(column);
      columns[column] = values;
    }
    return values;
  }

  JsonNode json(int column, int row) {
    ColumnValues values = values(column);
    return Damage.contained(
        file, subjects.get(column), () -> JsonSpelling.of(values.type(), values.get(row)));
  }
}
