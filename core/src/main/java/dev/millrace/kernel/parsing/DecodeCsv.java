package dev.millrace.kernel.parsing;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static dev.millrace.kernel.records.ByteScanner.END;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.records.ByteScanner;
import dev.millrace.kernel.records.CsvScanner;
import dev.millrace.kernel.strings.ElementwiseStrings;
import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Splits records in the format of RFC 4180 into one tensor for each column. */
final class DecodeCsv implements Kernel {
  private final CsvScanner.Dialect dialect;
  private final byte[] missing;
  private final long[] selected;

  DecodeCsv(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    dialect =
        new CsvScanner.Dialect(attrs.getBytes("field_delim"), attrs.getBoolean("use_quote_delim"));
    missing = attrs.getBytes("na_value");
    selected = attrs.getLongs("select_cols");
    for (int i = 0; i < selected.length; i++) {
      require(
          selected[i] > (i == 0 ? -1 : selected[i - 1]) && selected.length == setup.outputCount(),
          "select_cols must list %d rising column numbers, but is %s.",
          setup.outputCount(),
          Arrays.toString(selected));
    }
  }

  static void shape(ShapeContext shapes) {
    for (int i = 0; i < shapes.outputCount(); i++) {
      Shape fallback = shapes.input(i + 1);
      require(
          fallback.rank() <= 1 && fallback.elementCount() <= 1,
          "The default of column %d must be one value or none, but has shape %s.",
          i,
          fallback);
      shapes.setOutput(i, shapes.input(0));
    }
  }

  @Override
  public void run(KernelCall call) {
    byte[][] records = call.input(0).strings();
    HostTensor[] columns = new HostTensor[call.inputCount() - 1];
    Arrays.setAll(columns, i -> call.output(i));
    HostTensor[] defaults = new HostTensor[columns.length];
    Arrays.setAll(defaults, i -> call.input(i + 1));
    ElementwiseStrings.forRanges(call, (from, to) -> decode(records, from, to, defaults, columns));
  }

  private void decode(
      byte[][] records, int from, int to, HostTensor[] defaults, HostTensor[] columns) {
    List<byte[]> fields = new ArrayList<>();
    var bytes = new ByteScanner();
    var scanner = new CsvScanner(bytes, dialect);
    for (int row = from; row < to; row++) {
      try {
        split(records[row], bytes, scanner, fields);
        store(fields, defaults, columns, row);
      } catch (MillraceException e) {
        throw e.at("Record " + row);
      }
    }
  }

  private void store(List<byte[]> fields, HostTensor[] defaults, HostTensor[] columns, int row) {
    if (fields.size() != columns.length) {
      throw invalid("Expected %d fields, but there are %d.", columns.length, fields.size());
    }
    for (int i = 0; i < columns.length; i++) {
      byte[] field = fields.get(i);
      if (field.length > 0 && !Arrays.equals(field, missing)) {
        NumberSyntax.parse(field, columns[i], row);
      } else if (defaults[i].size() == 1) {
        System.arraycopy(defaults[i].array(), 0, columns[i].array(), row, 1);
      } else {
        throw invalid("Field %d is missing and has no default.", i);
      }
    }
  }

  /** Fills a list with the selected fields. What follows the last of them is not looked at. */
  private void split(byte[] record, ByteScanner bytes, CsvScanner scanner, List<byte[]> fields) {
    fields.clear();
    boolean endsInEmptyField =
        record.length > 0 && scanner.isDelimiter(record[record.length - 1] & 0xff);
    bytes.scan(record);
    int stop = 0;
    for (int column = 0;
        stop != END && (selected.length == 0 || fields.size() < selected.length);
        column++) {
      int first;
      // As in TensorFlow, line breaks in front of a field are no part of it.
      while ((first = bytes.peek()) == '\n' || first == '\r') {
        var _ = bytes.accept(first);
      }
      if (first == END && !endsInEmptyField) {
        break;
      }
      stop = scanner.gatherField();
      if (scanner.mistake() != null) {
        throw invalid("Field %d: %s", column, scanner.mistake());
      } else if (stop != END && !scanner.isDelimiter(stop)) {
        throw invalid("Field %d: A line break must be inside quotes.", column);
      }
      if (selected.length == 0 || selected[fields.size()] == column) {
        fields.add(bytes.take(bytes.gathered()));
      }
    }
  }
}
