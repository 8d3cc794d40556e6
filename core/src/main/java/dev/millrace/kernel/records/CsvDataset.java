package dev.millrace.kernel.records;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static dev.millrace.kernel.records.ByteScanner.END;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.data.DatasetNode;
import dev.millrace.kernel.data.ElementIterator;
import dev.millrace.kernel.data.StateReader;
import dev.millrace.kernel.data.StateWriter;
import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rows of files in the format of RFC 4180, with a scalar for each chosen column. */
final class CsvDataset extends FileDataset {
  private static final int QUOTE = '"';
  private static final boolean[] QUOTED_STOPS = ByteScanner.stopsAt(QUOTE);

  private final boolean hasHeader;
  private final boolean usesQuotes;
  private final int delimiter;
  private final boolean[] plainStops;
  private final byte[] missing;
  private final HostTensor[] defaults;
  private final long[] selected;
  private final long[] excluded;

  CsvDataset(DatasetNode node) {
    super(node, node.declaredType());
    hasHeader = node.scalar("header").asBoolean();
    usesQuotes = node.scalar("use_quote_delim").asBoolean();
    byte[] given = node.scalar("field_delim").strings()[0];
    require(given.length == 1, "The delimiter must be 1 byte, but has %d.", given.length);
    delimiter = given[0] & 0xff;
    plainStops = ByteScanner.stopsAt(delimiter, '\n', '\r', usesQuotes ? QUOTE : delimiter);
    missing = node.scalar("na_value").strings()[0];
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

  @Override
  ElementIterator open(Path file, int index) {
    return new Rows(file);
  }

  private HostTensor[] convert(List<byte[]> fields) {
    var element = new HostTensor[defaults.length];
    for (int i = 0; i < element.length; i++) {
      byte[] field = fields.get(i);
      if (field.length > 0 && !Arrays.equals(field, missing)) {
        element[i] = HostTensor.zeros(defaults[i].dtype(), Shape.scalar());
        NumberSyntax.parse(field, element[i], 0);
      } else if (defaults[i].size() == 1) {
        element[i] = defaults[i].reshape(Shape.scalar());
      } else {
        throw invalid("Field %d is missing and has no default.", i);
      }
    }
    return element;
  }

  /** A row with a mistake is read to its end, so that the pass can go on with the next. */
  private final class Rows extends ScannedFile {
    private final List<byte[]> fields = new ArrayList<>();
    private long count;
    private @Nullable String mistake;

    Rows(Path file) {
      super(file, compression);
    }

    @Override
    public HostTensor @Nullable [] next() {
      try {
        if (hasHeader && count == 0) {
          require(bytes.peek() != END, "The file is empty, but should start with a header.");
          var _ = readRow();
        }
        if (bytes.peek() == END) {
          return null;
        }
        long found = readRow();
        if (found != defaults.length) {
          throw invalid("Expected %d fields, but there are %d.", defaults.length, found);
        }
        return convert(fields);
      } catch (MillraceException e) {
        count = Math.max(count, 1);
        throw e.at("Row " + count + " of " + bytes.file());
      }
    }

    /** Returns the number of wanted fields. No more of them are kept than there should be. */
    private long readRow() {
      count++;
      fields.clear();
      mistake = null;
      long found = 0;
      int stop = delimiter;
      for (long column = 0; stop == delimiter; column++) {
        stop = usesQuotes && bytes.accept(QUOTE) ? gatherQuoted() : gatherPlain();
        if (isWanted(column) && found++ < defaults.length) {
          fields.add(bytes.take(bytes.gathered()));
        }
        bytes.discard();
      }
      var _ = stop == '\r' && bytes.accept('\n');
      if (mistake != null) {
        throw invalid("%s", mistake);
      }
      return found;
    }

    private boolean endsField(int next) {
      return next == delimiter || next == '\n' || next == '\r' || next == END;
    }

    private int gatherPlain() {
      int stop = bytes.gatherUntil(plainStops);
      while (!endsField(stop)) {
        mistake = "A field that holds a quote must be in quotes itself.";
        stop = bytes.gatherUntil(plainStops);
      }
      return stop;
    }

    private int gatherQuoted() {
      while (bytes.gatherUntil(QUOTED_STOPS) != END) {
        if (endsField(bytes.peek())) {
          return bytes.gatherUntil(plainStops);
        } else if (bytes.peek() != QUOTE) {
          mistake = "A quote inside a field must be doubled.";
        }
        var _ = bytes.gatherUpTo(bytes.gathered() + 1L);
      }
      mistake = "A quote is never closed.";
      return END;
    }

    @Override
    public void save(StateWriter state) {
      super.save(state);
      state.writeLong(count);
    }

    @Override
    public void restore(StateReader state) {
      super.restore(state);
      count = state.readLong(0, Long.MAX_VALUE);
    }
  }
}
