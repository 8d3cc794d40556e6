package dev.millrace.cli.scoring.parquet;

import dev.millrace.TensorSpec;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Shape;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a Parquet file with a column for each kept column and for each output. */
public final class ParquetScores implements RowWriter {
  private final OutputStream out;
  private final List<String> names;
  private final List<TensorSpec> specs;
  private final List<ColumnType> types = new ArrayList<>();
  private final List<JsonColumn> untyped = new ArrayList<>();
  private final List<TensorColumn> tensors = new ArrayList<>();

  /** Made at the first row, which shows the outputs' ranks. */
  private @Nullable TableWriter table;

  /**
   * @param names those of the kept columns, followed by those of the outputs
   * @param outputs each with the shape of one row's value
   */
  public ParquetScores(OutputStream out, List<String> names, List<TensorSpec> outputs) {
    this.out = out;
    this.names = names;
    this.specs = outputs;
  }

  /** Declares the kept columns with the types that they have in a Parquet input. */
  public ParquetScores keeping(List<Integer> columns, ParquetRows input) {
    columns.forEach(column -> types.add(input.type(column)));
    return this;
  }

  /** Declares the kept columns with the types that they have in another input's first rows. */
  public ParquetScores keeping(List<List<Cell>> first) {
    for (int i = 0; i < names.size() - specs.size(); i++) {
      int index = i;
      List<Cell> cells = first.stream().map(row -> row.get(index)).toList();
      var column =
          new JsonColumn(
              names.get(i),
              cells.stream().map(JsonCells::of).toList(),
              cells.stream().anyMatch(Cell.Values.class::isInstance));
      untyped.add(column);
      types.add(column.type());
    }
    return this;
  }

  @Override
  public void write(List<Cell> kept, List<HostTensor> outputs) throws IOException {
    if (table == null) {
      table = start(outputs.stream().map(HostTensor::shape).toList());
    }
    @Nullable Object[] row = new Object[names.size()];
    for (int i = 0; i < kept.size(); i++) {
      row[i] =
          kept instanceof ParquetCells cells
              ? cells.stored(i)
              : untyped.get(i).value(JsonCells.of(kept.get(i)));
    }
    for (int i = 0; i < outputs.size(); i++) {
      row[kept.size() + i] = tensors.get(i).value(outputs.get(i));
    }
    table.write(row);
  }

  private TableWriter start(List<Shape> shapes) throws IOException {
    for (int i = 0; i < specs.size(); i++) {
      tensors.add(new TensorColumn(specs.get(i), shapes.get(i)));
      types.add(tensors.getLast().type());
    }
    return new TableWriter(out, names, types);
  }

  @Override
  public void finish() throws IOException {
    (table != null ? table : start(specs.stream().map(TensorSpec::shape).toList())).finish();
  }
}
