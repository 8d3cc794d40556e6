package dev.millrace.cli.scoring.parquet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Consecutive rows of a table. A column is read from the file when it is first asked for. */
final class Block {
  private final Path file;
  private final List<String> subjects;
  private final int rows;
  private final IntFunction<ColumnValues> reader;
  private final @Nullable ColumnValues[] columns;
  private final boolean[] isUsed;

  /**
   * @param subjects words such as "column 'age'", for each column
   * @param isUsed the columns that every row needs, which all blocks of a table share
   */
  Block(
      Path file,
      List<String> subjects,
      boolean[] isUsed,
      int rows,
      IntFunction<ColumnValues> reader) {
    this.isUsed = isUsed;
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

  /** Notes that every row needs a column, so that later blocks have it read ahead. */
  void use(int column) {
    isUsed[column] = true;
  }

  /** Reads the used columns on another thread. Nothing else may touch the block until then. */
  CompletableFuture<Block> readAhead() {
    boolean[] wanted = isUsed.clone();
    return CompletableFuture.supplyAsync(() -> {
      try {
        IntStream.range(0, wanted.length).filter(i -> wanted[i]).forEach(this::values);
      } catch (MillraceException _) {
        // The row that needs the column reads it again, and so fails in its turn.
      }
      return this;
    });
  }

  JsonNode json(int column, int row) {
    ColumnValues values = values(column);
    return Damage.contained(
        file, subjects.get(column), () -> JsonSpelling.of(values.type(), values.get(row)));
  }
}
