package dev.millrace.cli.scoring.csv;

import dev.millrace.cli.scoring.table.Cell;
import java.util.AbstractList;
import java.util.Objects;
import java.util.RandomAccess;

/** A CSV row as one cell for each of the table's columns. Those beyond its end are missing. */
public final class TextCells extends AbstractList<Cell> implements RandomAccess {
  private final CsvCells text;
  private final int columns;

  TextCells(CsvCells text, int columns) {
    this.text = text;
    this.columns = columns;
  }

  public CsvCells text() {
    return text;
  }

  @Override
  public int size() {
    return columns;
  }

  @Override
  public Cell get(int index) {
    return Objects.checkIndex(index, columns) < text.size()
        ? new Cell.Text(text.get(index))
        : Cell.MISSING;
  }
}
