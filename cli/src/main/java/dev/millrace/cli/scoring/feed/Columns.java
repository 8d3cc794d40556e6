package dev.millrace.cli.scoring.feed;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.ColumnNames;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The columns that can be named: a file's own, at their indexes, and after them the keys inside its
 * objects, such as {@code user.age}.
 */
final class Columns {
  /** The source of a column that the first rows lack, which is looked for in each row by name. */
  private static final int LATE = -1;

  private static final int MAX_REMEMBERED_KEYS = 4096;

  private record Column(String name, int source, List<String> path) {}

  /** What stands in for a blank cell. To an input of strings, JSON's "" is not blank. */
  private record Fill(Cell.Text value, boolean takesText) {}

  private final RowReader reader;
  private final int own;
  private final List<Column> columns = new ArrayList<>();
  private final Map<Column, Integer> nested = new HashMap<>();
  private final Set<Integer> objects = new HashSet<>();
  private final Map<Integer, Fill> fills = new HashMap<>();
  private final Map<String, String> keys = new HashMap<>();

  Columns(RowReader reader) {
    this.reader = reader;
    this.own = reader.columns().size();
    for (String name : reader.columns()) {
      columns.add(new Column(name, columns.size(), List.of()));
    }
    for (Row row : reader.preview()) {
      // CSV has no objects, and the fields of Parquet's are columns already.
      for (int i = 0; i < own && row.named() != null; i++) {
        if (row.cells().get(i) instanceof Cell.Json(JsonNode node)) {
          addKeys(i, node);
        }
      }
    }
  }

  private void addKeys(int index, JsonNode node) {
    if (!node.isObject() || JsonCells.isBase64(node)) {
      return;
    }
    objects.add(index);
    Column parent = columns.get(index);
    node.forEachEntry((name, inner) -> {
      List<String> path = Stream.concat(parent.path.stream(), Stream.of(name)).toList();
      var column = new Column(parent.name + "." + name, parent.source, path);
      addKeys(nested.computeIfAbsent(column, this::add), inner);
    });
  }

  private int add(Column column) {
    columns.add(column);
    return columns.size() - 1;
  }

  /** Adds a column that none of the first rows has. */
  int addLate(String name) {
    return add(new Column(name, LATE, List.of(name.split("\\.", -1))));
  }

  RowReader reader() {
    return reader;
  }

  List<String> names() {
    return columns.stream().map(Column::name).toList();
  }

  /** Returns the columns that are not objects, with each object's keys in its place. */
  List<Integer> leaves() {
    return IntStream.range(0, columns.size())
        .boxed()
        .filter(i -> !objects.contains(i) && columns.get(i).source != LATE)
        .sorted(Comparator.comparingInt(i -> columns.get(i).source))
        .toList();
  }

  /** Returns words such as "column 'age'". */
  String label(int column) {
    String name = columns.get(column).name.strip();
    return "column " + (name.isEmpty() ? String.valueOf(column + 1) : quoted(name));
  }

  /** Returns a cell as the file has it. */
  Cell cell(Row row, int index) {
    if (index < own) {
      return row.cells().get(index);
    }
    Column column = columns.get(index);
    if (column.source != LATE) {
      return inside(row.cells().get(column.source), column.path);
    }
    Map<String, Cell> named = Objects.requireNonNullElse(row.named(), Map.of());
    Cell whole = named(named, column.name);
    return whole instanceof Cell.Missing && column.path.size() > 1
        ? inside(named(named, column.path.getFirst()), column.path.subList(1, column.path.size()))
        : whole;
  }

  private Cell named(Map<String, Cell> cells, String name) {
    if (cells.containsKey(name)) {
      return cells.get(name);
    }
    if (keys.size() > MAX_REMEMBERED_KEYS) {
      keys.clear();
    }
    String wanted = keys.computeIfAbsent(name, ColumnNames::key);
    for (Map.Entry<String, Cell> cell : cells.entrySet()) {
      if (keys.computeIfAbsent(cell.getKey(), ColumnNames::key).equals(wanted)) {
        return cell.getValue();
      }
    }
    return Cell.MISSING;
  }

  private static Cell inside(Cell cell, List<String> path) {
    if (!(cell instanceof Cell.Json(JsonNode object))) {
      return Cell.MISSING;
    }
    JsonNode node = object;
    for (String step : path) {
      node = node.path(step);
    }
    return node.isMissingNode() || node.isNull() ? Cell.MISSING : new Cell.Json(node);
  }

  /** Python's json module writes the gaps in a pandas column of strings as NaN. */
  static boolean isBlank(Cell cell, boolean takesText) {
    return switch (cell) {
      case Cell.Text(String text) -> text.isBlank();
      case Cell.Json(JsonNode node) ->
          node.isNull()
              || (takesText
                  ? node.isFloatingPointNumber() && Double.isNaN(node.doubleValue())
                  : node.isTextual() && node.textValue().isBlank());
      case Cell.Values _ -> false;
      case Cell.Missing _ -> true;
    };
  }

  /** Returns false if the column has a value for its blank cells already. */
  boolean fill(int column, String value, boolean takesText) {
    return fills.put(column, new Fill(new Cell.Text(value), takesText)) == null;
  }

  Cell.@Nullable Text fillOf(int column) {
    Fill fill = fills.get(column);
    return fill == null ? null : fill.value;
  }

  /** Returns what stands in for a cell of a column, or null if it stays as it is. */
  Cell.@Nullable Text standIn(int column, Cell cell) {
    Fill fill = fills.isEmpty() ? null : fills.get(column);
    return fill != null && isBlank(cell, fill.takesText) ? fill.value : null;
  }

  /** Returns how many of a row's cells are filled. */
  int filled(Row row) {
    int count = 0;
    for (int column : fills.keySet()) {
      count += standIn(column, cell(row, column)) == null ? 0 : 1;
    }
    return count;
  }
}
