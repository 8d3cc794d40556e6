package dev.millrace.cli.scoring.parquet;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.rows.RowValue;
import dev.millrace.types.Shape;
import java.util.AbstractList;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/** A row's cells, which are those that a JSON file would have. Only those asked for are read. */
public final class ParquetCells extends AbstractList<Cell> implements RandomAccess {
  private final Block block;
  private final int row;
  private final @Nullable List<Integer> chosen;

  ParquetCells(Block block, int row, @Nullable List<Integer> chosen) {
    this.block = block;
    this.row = row;
    this.chosen = chosen;
  }

  /** Returns some of the table's columns, in a form from which their types can be kept. */
  public ParquetCells select(List<Integer> columns) {
    columns.forEach(block::use);
    return new ParquetCells(block, row, columns);
  }

  @Override
  public int size() {
    return chosen == null ? block.columns() : chosen.size();
  }

  @Override
  public Cell get(int index) {
    JsonNode node = block.json(column(index), row);
    return node.isNull() ? Cell.MISSING : new Cell.Json(node);
  }

  /**
   * Adds a cell to an input if it needs no conversion: a number or a list of numbers for a numeric
   * input, or a string for a string input.
   *
   * @return the cell's shape, or null if nothing was added
   */
  public @Nullable Shape addPlain(int index, RowValue input) {
    block.use(column(index));
    return block.values(column(index)).addPlain(row, input);
  }

  @Nullable Object stored(int index) {
    return block.values(column(index)).get(row);
  }

  private int column(int index) {
    return chosen == null ? index : chosen.get(index);
  }
}
