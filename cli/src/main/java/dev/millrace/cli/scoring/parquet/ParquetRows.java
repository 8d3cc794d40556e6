package dev.millrace.cli.scoring.parquet;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.types.MillraceException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The rows of a Parquet file, or of a folder of them, numbered through all parts. */
public final class ParquetRows implements Closeable {
  /** How pandas names a column that holds a frame's unnamed index. */
  private static final String PANDAS_INDEX = "__index_level_\\d+__";

  private final TableReader table;
  private @Nullable Block block;
  private @Nullable CompletableFuture<Block> upcoming;
  private int row;
  private long number;

  /**
   * Reads the metadata.
   *
   * @param named the columns that the user has named. An index is a column only if it is one of
   *     them, so that it is not taken for a feature.
   */
  public ParquetRows(Path path, Collection<String> named) throws IOException {
    require(
        !InputFile.isStdin(path),
        "Parquet is read from its end, so it cannot come from stdin. Save it to a file first.");
    this.table = new TableReader(path, name -> named.contains(name) || !name.matches(PANDAS_INDEX));
  }

  /** Tells whether an error is about a file, so that no row can be set aside for it. */
  public static boolean isFaultOfFile(MillraceException error) {
    return error.getCause() instanceof Damage;
  }

  /** Reads the first row. One is enough of a preview, since the columns are known. */
  public RowReader open() {
    Row first = next();
    return new RowReader(
        table.columns(),
        first == null ? List.of() : List.of(first),
        this::next,
        new Numerals(null, true));
  }

  /** Returns the share of the rows that has been read. */
  public double share() {
    return table.share();
  }

  ColumnType type(int column) {
    return table.type(column);
  }

  private @Nullable Row next() {
    while (block == null || row == block.rows()) {
      block = nextBlock();
      row = 0;
      if (block == null) {
        return null;
      }
    }
    return new Row(++number, new ParquetCells(block, row++, null));
  }

  private @Nullable Block nextBlock() {
    Block next = upcoming == null ? table.next() : upcoming.join();
    // Only the rows of the first block show which columns to read ahead.
    Block after = block == null ? null : table.next();
    upcoming = after == null ? null : after.readAhead();
    return next;
  }

  @Override
  public void close() throws IOException {
    if (upcoming != null) {
      var _ = upcoming.join(); // It would open the file again.
    }
    table.close();
  }
}
