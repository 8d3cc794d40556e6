package dev.millrace.kernel.records;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static dev.millrace.kernel.records.ByteScanner.END;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.fs.errors.Parquet;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.ElementIterator;
import dev.millrace.kernel.data.StateReader;
import dev.millrace.kernel.data.StateWriter;
import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of files in the format of RFC 4180, with a scalar for each chosen column. */
final class CsvDataset extends FileDataset {
  /** An attribute that names the columns of files without a header, for errors. */
  private static final String NAMES = "_column_names";

  /**
   * An attribute with all the texts that mean a missing value. With it the dataset is also more
   * forgiving than TensorFlow's: a blank number is missing, and a file may end in empty lines.
   */
  private static final String MISSING = "_missing";

  private final boolean hasHeader;
  private final CsvScanner.Dialect dialect;
  private final boolean isForgiving;
  private final byte[][] missing;
  private final HostTensor[] defaults;
  private final long[] selected;
  private final long[] excluded;

  CsvDataset(DatasetNode node) {
    super(node, node.declaredType());
    hasHeader = node.scalar("header").asBoolean();
    dialect =
        new CsvScanner.Dialect(
            node.scalar("field_delim").strings()[0], node.scalar("use_quote_delim").asBoolean());
    isForgiving = node.attrs().has(MISSING);
    missing =
        isForgiving
            ? node.attrs().getStrings(MISSING).stream()
                .map(text -> text.getBytes(UTF_8))
                .toArray(byte[][]::new)
            : new byte[][] {node.scalar("na_value").strings()[0]};
    defaults = node.tensors("record_defaults");
    for (HostTensor value : defaults) {
      require(
          value.rank() <= 1 && value.size() <= 1,
          "A column's default must be one value or none, not %s.",
          value);
    }
    selected = columns(node, "select_cols");
    excluded = columns(node, "exclude_cols");
    require(
        selected.length == 0 || excluded.length == 0,
        "Columns may be selected or excluded, not both.");
    require(
        selected.length == 0 || selected.length == defaults.length,
        "%d columns are selected, but there are %d defaults.",
        selected.length,
        defaults.length);
  }

  private static long[] columns(DatasetNode node, String input) {
    long[] columns = node.has(input) ? node.tensor(input).toLongs() : new long[0];
    boolean isSound = !node.has(input) || node.tensor(input).rank() == 1;
    for (int i = 0; i < columns.length; i++) {
      isSound &= columns[i] > (i == 0 ? -1 : columns[i - 1]);
    }
    require(
        isSound,
        "'%s' must be a vector of rising column numbers, but is %s.",
        input,
        Arrays.toString(columns));
    return columns;
  }

  private boolean isWanted(long column) {
    return selected.length > 0
        ? Arrays.binarySearch(selected, column) >= 0
        : Arrays.binarySearch(excluded, column) < 0;
  }

  private boolean isMissing(byte[] field, DType dtype) {
    for (byte[] text : missing) {
      if (Arrays.equals(field, text)) {
        return true;
      }
    }
    boolean mayBeBlank = isForgiving && dtype != DType.STRING;
    return mayBeBlank ? NumberSyntax.isBlank(field) : field.length == 0;
  }

  @Override
  ElementIterator open(Path file, int index) {
    var rows = new Rows(file);
    try {
      Parquet.refuse(file, rows.bytes.head());
      return rows;
    } catch (MillraceException e) {
      rows.close();
      throw e;
    }
  }

  /** Returns the number of the column that gives a component, both counted from 0. */
  private long columnOf(int component) {
    if (selected.length > 0) {
      return selected[component];
    }
    long column = component;
    for (long skipped : excluded) {
      column += skipped <= column ? 1 : 0;
    }
    return column;
  }

  /** A row with a mistake is read to its end, so that iteration can go on with the next. */
  private final class Rows extends ScannedFile {
    private final CsvScanner scanner = new CsvScanner(bytes, dialect);
    private final List<byte[]> fields = new ArrayList<>();
    private List<String> names =
        node().attrs().has(NAMES) ? node().attrs().getStrings(NAMES) : List.of();
    private long count;
    private @Nullable String mistake;

    Rows(Path file) {
      super(file, compression);
    }

    @Override
    public HostTensor @Nullable [] next() {
      try {
        mistake = null;
        if (hasHeader && count == 0) {
          require(bytes.peek() != END, "The file is empty, but should start with a header.");
          count++;
          names = CsvHeaders.read(bytes, dialect, found -> mistake = found);
          throwIfMistaken();
        }
        if (isAtEnd()) {
          return null;
        }
        long found = readRow();
        throwIfMistaken();
        if (found != defaults.length) {
          throw invalid(
              "Expected %d fields, but there are %d%s.",
              defaults.length,
              found,
              found < defaults.length
                  ? ": the row ends before column " + label(columnOf((int) found))
                  : "");
        }
        var element = new HostTensor[defaults.length];
        Arrays.setAll(element, this::convert);
        return element;
      } catch (MillraceException e) {
        count = Math.max(count, 1);
        throw e.at("Row " + count + " of " + bytes.file());
      }
    }

    /** In a file of one column an empty line is a missing value, and otherwise it is no row. */
    private boolean isAtEnd() {
      long emptyLines = 0;
      while (isForgiving && names.size() > 1 && acceptLineBreak()) {
        emptyLines++;
      }
      if (bytes.peek() == END) {
        return true;
      }
      count += emptyLines;
      require(emptyLines == 0, "The line is empty.");
      return false;
    }

    private boolean acceptLineBreak() {
      boolean hasReturn = bytes.accept('\r');
      return bytes.accept('\n') || hasReturn;
    }

    /** Returns the number of wanted fields. No more of them are kept than there should be. */
    private long readRow() {
      count++;
      fields.clear();
      long found = 0;
      long column = 0;
      int stop;
      do {
        stop = scanner.gatherField();
        if (scanner.mistake() != null) {
          mistake = "Column " + label(column) + ": " + scanner.mistake();
        }
        if (isWanted(column++) && found++ < defaults.length) {
          fields.add(bytes.take(bytes.gathered()));
        }
      } while (scanner.isDelimiter(stop));
      bytes.discard();
      var _ = stop == '\r' && bytes.accept('\n');
      return found;
    }

    private void throwIfMistaken() {
      if (mistake != null) {
        throw invalid("%s", mistake);
      }
    }

    private HostTensor convert(int component) {
      byte[] field = fields.get(component);
      HostTensor fallback = defaults[component];
      try {
        if (isMissing(field, fallback.dtype())) {
          require(fallback.size() == 1, "The value is missing, and the column has no default.");
          return fallback.reshape(Shape.scalar());
        }
        HostTensor value = HostTensor.zeros(fallback.dtype(), Shape.scalar());
        NumberSyntax.parse(field, value, 0);
        return value;
      } catch (MillraceException e) {
        throw e.at("Column " + label(columnOf(component)));
      }
    }

    /** Returns a column's name in quotes, or else its number, counted from 1 as the rows are. */
    private String label(long column) {
      String name = column < names.size() ? names.get((int) column) : "";
      return name.isBlank() ? Long.toString(column + 1) : "'" + name + "'";
    }

    @Override
    public void save(StateWriter state) {
      super.save(state);
      state.writeLong(count);
    }

    @Override
    public void restore(StateReader state) {
      if (hasHeader) {
        names = CsvHeaders.read(bytes, dialect, _ -> {});
      }
      super.restore(state);
      count = Math.max(state.readLong(0, Long.MAX_VALUE), hasHeader ? 1 : 0);
    }
  }
}
