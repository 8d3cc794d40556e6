package dev.millrace.cli.scoring.parquet;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cli.scoring.parquet.Parts.Part;
import dev.millrace.cli.scoring.parquet.SchemaParser.Column;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.RowGroup;
import org.jspecify.annotations.Nullable;

/**
 * Reads a Parquet file, or a folder of them, in blocks of rows. The table has the columns of all
 * its parts, and a part that lacks one has nulls there.
 */
final class TableReader implements Closeable {
  private static final int MAX_BLOCK_ROWS = 2048;
  private static final int BLOCK_BYTES = 4 << 20;

  /** A column's name, and how many columns of its file have had that name before. */
  private record Key(String name, int repeats) {}

  /** A part's metadata, with those of the table's columns that it has. */
  private record OpenPart(Part part, Footer footer, Map<Key, Column> columns) {}

  private final OpenFile files = new OpenFile();
  private final Map<Key, ColumnType> types = new LinkedHashMap<>();

  /** For a column whose parts have no common type, the first part that did not fit. */
  private final Map<Key, Path> conflicts = new HashMap<>();

  private final Map<String, Scalar> partitionTypes = new LinkedHashMap<>();
  private final List<Key> keys;
  private final List<String> names;
  private final List<String> subjects;
  private final Iterator<Part> parts;
  private final @Nullable ColumnReader[] readers;
  private final boolean[] isUsed;
  private long totalRows;
  private long rowsRead;

  private @Nullable Footer lastFooter;
  private @Nullable OpenPart current;
  private int group;
  private long row;
  private int blockRows;

  /**
   * Reads the metadata of all parts.
   *
   * @param isColumn tells by its name whether the table is to have a column
   */
  TableReader(Path path, Predicate<String> isColumn) throws IOException {
    List<Part> all = Parts.of(path);
    try {
      all.forEach(part -> addColumns(footer(part.file())));
    } finally {
      files.close();
    }
    addPartitions(all);
    this.keys = types.keySet().stream().filter(key -> isColumn.test(key.name)).toList();
    this.names = keys.stream().map(Key::name).toList();
    this.subjects = names.stream().map(name -> "column " + quoted(name)).toList();
    this.parts = all.iterator();
    this.readers = new ColumnReader[keys.size()];
    this.isUsed = new boolean[keys.size()];
  }

  private Footer footer(Path file) {
    if (lastFooter == null || !lastFooter.file().equals(file)) {
      lastFooter = Footer.read(files, file);
    }
    return lastFooter;
  }

  private static Map<Key, Column> byKey(Footer footer) {
    Map<String, Integer> seen = new HashMap<>();
    Map<Key, Column> columns = new LinkedHashMap<>();
    for (Column column : footer.columns()) {
      columns.put(new Key(column.name(), seen.merge(column.name(), 1, Integer::sum) - 1), column);
    }
    return columns;
  }

  private void addColumns(Footer footer) {
    footer.groups().forEach(rows -> totalRows += rows.num_rows);
    byKey(footer).forEach((key, column) -> addType(key, column.type(), footer.file()));
  }

  private void addType(Key key, ColumnType type, Path file) {
    ColumnType common = ColumnType.common(types.getOrDefault(key, type), type);
    if (common == null) {
      conflicts.putIfAbsent(key, file);
    } else {
      types.put(key, common);
    }
  }

  private void addPartitions(List<Part> all) {
    Map<String, List<String>> values = new LinkedHashMap<>();
    for (Part part : all) {
      part.partition()
          .forEach((name, text) -> values.computeIfAbsent(name, _ -> new ArrayList<>()).add(text));
    }
    values.forEach((name, texts) -> {
      Scalar type = Parts.partitionType(texts);
      // A column that the files hold themselves is read from them.
      if (types.putIfAbsent(new Key(name, 0), type) == null) {
        partitionTypes.put(name, type);
      }
    });
  }

  List<String> columns() {
    return names;
  }

  /** Returns the type that holds a column's values in all parts, and throws if there is none. */
  ColumnType type(int column) {
    Key key = keys.get(column);
    ColumnType type = types.get(key);
    if (type == null || conflicts.containsKey(key)) {
      throw invalid(
          "Column '%s' has another type in %s than in the parts before it, and a Parquet column has only one. Write a .csv or .jsonl file, or do not keep it.",
          key.name, conflicts.get(key));
    }
    return type;
  }

  /** Returns the share of the rows that has been read. */
  double share() {
    return (double) rowsRead / totalRows;
  }

  /** Returns the next rows, or null at the end. */
  synchronized @Nullable Block next() {
    while (current == null || group == current.footer.groups().size()) {
      if (!parts.hasNext()) {
        return null;
      }
      current = open(parts.next());
      group = 0;
    }
    OpenPart part = current;
    RowGroup rows = part.footer.groups().get(group);
    long first = row;
    if (first == 0) {
      blockRows = blockRows(rows);
    }
    int count = (int) Math.min(blockRows, rows.num_rows - first);
    rowsRead += count;
    row += count;
    if (row == rows.num_rows) {
      group++;
      row = 0;
    }
    return new Block(
        part.footer.file(),
        subjects,
        isUsed,
        count,
        column -> read(part, rows, column, first, count));
  }

  private OpenPart open(Part part) {
    Footer footer = footer(part.file());
    return new OpenPart(part, footer, byKey(footer));
  }

  /** Returns how many rows of average size fill a block, were all their columns read. */
  private static int blockRows(RowGroup rows) {
    double bytes = 1;
    for (ColumnChunk chunk : rows.columns) {
      if (chunk.isSetMeta_data()) {
        long values = chunk.meta_data.num_values;
        bytes += Math.max(chunk.meta_data.total_uncompressed_size, 0);
        bytes +=
            (double) values * (values > rows.num_rows ? ColumnReader.ELEMENT_BYTES : Long.BYTES);
      }
    }
    return Math.clamp((long) (BLOCK_BYTES / bytes * rows.num_rows), 1, MAX_BLOCK_ROWS);
  }

  private synchronized ColumnValues read(
      OpenPart part, RowGroup rows, int index, long first, int count) {
    Column column = part.columns.get(keys.get(index));
    if (column == null) {
      return constant(part.part, names.get(index), count);
    }
    return Damage.contained(
        part.footer.file(),
        subjects.get(index),
        () -> {
          ColumnReader reader = readers[index];
          readers[index] = null; // One that fails is not used again.
          if (reader == null || !reader.canReach(rows, first)) {
            reader = new ColumnReader(files, part.footer, rows, column);
          }
          ColumnValues values = reader.read(first, count);
          readers[index] = first + count < rows.num_rows ? reader : null;
          return values;
        });
  }

  /** Returns the values of a column that the file lacks: those of its folder, or else nulls. */
  private ColumnValues constant(Part part, String name, int count) {
    Scalar type = partitionTypes.get(name);
    String text = part.partition().get(name);
    @Nullable Object[] values = new Object[count];
    if (type == null || text == null) {
      return new ColumnValues.Boxed(Scalar.NULL, values);
    }
    Arrays.fill(values, Parts.partitionValue(type, text));
    return new ColumnValues.Boxed(type, values);
  }

  @Override
  public synchronized void close() throws IOException {
    files.close();
  }
}
