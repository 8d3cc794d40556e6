package dev.millrace.data;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.bridge.Bridge;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The columns that {@link Dataset#csv} reads, and how the files are written. Fields may be quoted
 * as in RFC 4180. It is immutable.
 *
 * {@snippet :
 * CsvFormat some = CsvFormat.withHeader().numbers("age", "income").strings("city").column("id", INT64);
 * CsvFormat all = CsvFormat.withHeader().strings("zip").inferColumns().missing("NA", "?");
 * }
 */
public final class CsvFormat {
  private static final Set<DType> TYPES =
      Set.of(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64, DType.STRING);

  final boolean hasHeader;

  /** For each column, its default; an empty vector if it must have a value. */
  final Map<String, HostTensor> columns;

  final boolean infersColumns;
  final char delimiter;

  /** The texts that mean a missing value; at least one. */
  final List<String> missing;

  private CsvFormat(
      boolean hasHeader,
      Map<String, HostTensor> columns,
      boolean infersColumns,
      char delimiter,
      List<String> missing) {
    this.hasHeader = hasHeader;
    this.columns = columns;
    this.infersColumns = infersColumns;
    this.delimiter = delimiter;
    this.missing = missing;
  }

  /** Starts the format of files whose first line names the columns. Any of those may be read. */
  public static CsvFormat withHeader() {
    return new CsvFormat(true, Map.of(), false, ',', List.of(""));
  }

  /** Starts the format of files without a header. Every column must be added, in order. */
  public static CsvFormat withoutHeader() {
    return new CsvFormat(false, Map.of(), false, ',', List.of(""));
  }

  /** Adds a column that must have a value: of float32, float64, int32, int64 or string. */
  public CsvFormat column(String name, DType dtype) {
    return with(HostTensor.zeros(dtype, Shape.of(0)), name);
  }

  /** Adds a column of a scalar's dtype, in which that scalar stands in for a missing value. */
  public CsvFormat column(String name, Tensor fallback) {
    require(fallback.rank() == 0, "The default of '%s' must be a scalar.", name);
    return with(Bridge.host(fallback).reshape(Shape.of(1)), name);
  }

  /** Adds float32 columns, in which a missing value is NaN. */
  public CsvFormat numbers(String... names) {
    return with(Bridge.host(Tf.tensor(new float[] {Float.NaN})), names);
  }

  /** Adds string columns, in which a missing value is the empty string. */
  public CsvFormat strings(String... names) {
    return with(Bridge.host(Tf.tensor(new String[] {""})), names);
  }

  /**
   * Also reads every column that the header names and that is not added: as {@link #numbers} if all
   * of its values are numbers, and otherwise as {@link #strings}. To find that out, the files are
   * read once when the dataset is built.
   */
  public CsvFormat inferColumns() {
    require(hasHeader, "Columns can be inferred only for files with a header.");
    return new CsvFormat(hasHeader, columns, true, delimiter, missing);
  }

  private CsvFormat with(HostTensor fallback, String... names) {
    Map<String, HostTensor> more = new LinkedHashMap<>(columns);
    for (String name : names) {
      require(
          TYPES.contains(fallback.dtype()),
          "Column '%s' must be float32, float64, int32, int64 or string, not %s.",
          name,
          fallback.dtype());
      require(more.put(name, fallback) == null, "There is a column named '%s' already.", name);
    }
    return new CsvFormat(hasHeader, more, infersColumns, delimiter, missing);
  }

  /** Returns the names in the first line of a file, in order. */
  public List<String> header(Path file) {
    require(hasHeader, "The format is that of files without a header.");
    return CsvHeader.commonTo(List.of(file), this);
  }

  /** Separates fields by an ASCII character other than the comma. */
  public CsvFormat delimiter(char separator) {
    require(
        separator < 0x80 && "\"\r\n".indexOf(separator) < 0,
        "The delimiter must be an ASCII character other than a quote or a line break.");
    return new CsvFormat(hasHeader, columns, infersColumns, separator, missing);
  }

  /**
   * Takes a field with this text, such as {@code NA}, for missing. An empty one always is, and so
   * is one of only spaces in a column of numbers.
   */
  public CsvFormat missing(String text) {
    return missing(text, new String[0]);
  }

  /** Like {@link #missing(String)}, with several texts. */
  public CsvFormat missing(String text, String... others) {
    List<String> all = Stream.concat(Stream.of(text), Stream.of(others)).toList();
    return new CsvFormat(hasHeader, columns, infersColumns, delimiter, all);
  }
}
