package dev.millrace.kernel.parsing;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Splits records in the format of RFC 4180 into one tensor for each column. */
final class DecodeCsv implements Kernel {
  private static final byte QUOTE = '"';

  private final byte delimiter;
  private final boolean usesQuotes;
  private final byte[] missing;
  private final long[] selected;

  private DecodeCsv(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    byte[] given = attrs.getBytes("field_delim");
    require(given.length == 1, "The delimiter must be 1 byte, but has %d.", given.length);
    delimiter = given[0];
    usesQuotes = attrs.getBoolean("use_quote_delim");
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

  static void register(Kernels kernels) {
    kernels.add("DecodeCSV", DecodeCsv::shape, DecodeCsv::new);
  }

  private static void shape(ShapeContext shapes) {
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
    HostTensor records = call.input(0);
    HostTensor[] columns = new HostTensor[call.inputCount() - 1];
    Arrays.setAll(columns, i -> call.output(i));
    for (int row = 0; row < records.size(); row++) {
      try {
        store(split(records.strings()[row]), call, columns, row);
      } catch (MillraceException e) {
        throw e.at("Record " + row);
      }
    }
  }

  private void store(List<byte[]> fields, KernelCall call, HostTensor[] columns, int row) {
    if (fields.size() != columns.length) {
      throw invalid("Expected %d fields, but there are %d.", columns.length, fields.size());
    }
    for (int i = 0; i < columns.length; i++) {
      byte[] field = fields.get(i);
      if (field.length > 0 && !Arrays.equals(field, missing)) {
        NumberSyntax.parse(field, columns[i], row);
      } else if (call.input(i + 1).size() == 1) {
        System.arraycopy(call.input(i + 1).array(), 0, columns[i].array(), row, 1);
      } else {
        throw invalid("Field %d is missing and has no default.", i);
      }
    }
  }

  /** Returns the selected fields. What follows the last of them is not looked at. */
  private List<byte[]> split(byte[] record) {
    List<byte[]> fields = new ArrayList<>();
    int at = 0;
    for (int column = 0; selected.length == 0 || fields.size() < selected.length; column++) {
      while (at < record.length && isLineBreak(record[at])) {
        at++;
      }
      if (at > record.length || (at == record.length && (at == 0 || record[at - 1] != delimiter))) {
        break;
      }
      boolean quoted = usesQuotes && at < record.length && record[at] == QUOTE;
      int end = quoted ? endOfQuoted(record, at) : endOfPlain(record, at);
      if (selected.length == 0 || selected[fields.size()] == column) {
        fields.add(quoted ? unquote(record, at, end) : Arrays.copyOfRange(record, at, end));
      }
      at = end + 1;
    }
    return fields;
  }

  private static boolean isLineBreak(byte b) {
    return b == '\n' || b == '\r';
  }

  private int endOfPlain(byte[] record, int start) {
    int at = start;
    for (; at < record.length && record[at] != delimiter; at++) {
      if ((usesQuotes && record[at] == QUOTE) || isLineBreak(record[at])) {
        throw invalid("A field without quotes holds a quote or a line break, at byte %d.", at);
      }
    }
    return at;
  }

  private int endOfQuoted(byte[] record, int start) {
    for (int at = start + 1; at < record.length; at++) {
      if (record[at] == QUOTE) {
        at++;
        if (at == record.length || record[at] == delimiter) {
          return at;
        }
        if (record[at] != QUOTE) {
          throw invalid("The quote at byte %d is inside a field, so it must be doubled.", at - 1);
        }
      }
    }
    throw invalid("The quote at byte %d is never closed.", start);
  }

  private static byte[] unquote(byte[] record, int start, int end) {
    byte[] field = new byte[end - start];
    int length = 0;
    for (int at = start + 1; at < end - 1; at += record[at] == QUOTE ? 2 : 1) {
      field[length++] = record[at];
    }
    return Arrays.copyOf(field, length);
  }
}
