package dev.millrace.cli.scoring.keyed;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.ColumnNames;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts rows whose cells carry their own names into the columns that the first rows have. */
final class KeyedColumns {
  /** A JSON object or a {@code tf.train.Example}, and roughly its size in the file. */
  record Entry(long number, Map<String, Cell> cells, long bytes, Row.@Nullable Flaw flaw) {
    /** Returns one that could not be parsed. */
    static Entry unreadable(long number, byte[] content, MillraceException reason) {
      var flaw = new Row.Flaw(reason, new Cell.Json(JsonCells.string(content)));
      return new Entry(number, Map.of(), content.length, flaw);
    }
  }

  private final Path file;
  private final RowFormat format;
  private final List<String> columns = new ArrayList<>();
  private final Map<String, Integer> byName = new HashMap<>();
  private final Map<String, Integer> byKey = new HashMap<>();

  private KeyedColumns(Path file, RowFormat format) {
    this.file = file;
    this.format = format;
  }

  static RowReader open(
      Path file, RowFormat format, List<Entry> first, Supplier<@Nullable Entry> rest) {
    var table = new KeyedColumns(file, format);
    first.forEach(table::addColumns);
    return new RowReader(
        List.copyOf(table.columns),
        first.stream().map(table::row).toList(),
        () -> {
          Entry entry = rest.get();
          return entry == null ? null : table.row(entry);
        },
        new Numerals(null, true));
  }

  /** Two spellings of a name are one column, unless a row has both. */
  private void addColumns(Entry entry) {
    for (String name : entry.cells.keySet()) {
      Integer known = find(name);
      if (known == null
          || (!byName.containsKey(name) && entry.cells.containsKey(columns.get(known)))) {
        byName.put(name, columns.size());
        byKey.putIfAbsent(ColumnNames.key(name), columns.size());
        columns.add(name);
      }
    }
  }

  private @Nullable Integer find(String name) {
    Integer column = byName.get(name);
    return column != null ? column : byKey.get(ColumnNames.key(name));
  }

  private Row row(Entry entry) {
    List<Cell> cells = new ArrayList<>(Collections.nCopies(columns.size(), Cell.MISSING));
    Row.Flaw flaw = entry.flaw;
    for (Map.Entry<String, Cell> cell : entry.cells.entrySet()) {
      Integer column = find(cell.getKey());
      if (column != null && !(cells.set(column, cell.getValue()) instanceof Cell.Missing)) {
        MillraceException reason =
            invalid(
                "%s, column %s: The row has this name in two spellings. Remove one.",
                format.place(file, entry.number), quoted(cell.getKey()));
        flaw = new Row.Flaw(reason, null);
      }
    }
    return new Row(entry.number, cells, entry.cells, flaw);
  }
}
