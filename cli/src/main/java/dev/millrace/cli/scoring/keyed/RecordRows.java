package dev.millrace.cli.scoring.keyed;

import dev.millrace.Example;
import dev.millrace.bridge.Bridge;
import dev.millrace.cli.scoring.keyed.KeyedColumns.Entry;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.ColumnNames;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.format.record.RecordReader;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Reads a TFRecord file: the features of each {@code tf.train.Example} are its columns. */
public final class RecordRows {
  private final Path file;
  private final RecordReader records;
  private @Nullable String wholeColumn;
  private boolean parses = true;
  private long number;

  public RecordRows(Path file, RecordReader records) {
    this.file = file;
    this.records = records;
  }

  /**
   * Reads the first records.
   *
   * @param stringInput the only input that needs a column, if it takes strings. Unless a feature
   *     has its name, it gets whole records when they are no examples, or when the model parses
   *     them.
   * @param keepsFeatures whether features are needed even then
   */
  public RowReader open(
      @Nullable String stringInput, BooleanSupplier modelParsesExamples, boolean keepsFeatures) {
    List<byte[]> first = RowReader.readAhead(records::next, record -> record.length);
    if (stringInput != null && !first.isEmpty()) {
      Set<String> features = featureNames(first.getFirst());
      if (features.stream().map(ColumnNames::key).noneMatch(ColumnNames.key(stringInput)::equals)
          && (features.isEmpty() || modelParsesExamples.getAsBoolean())) {
        wholeColumn = stringInput;
        parses = keepsFeatures;
      }
    }
    return KeyedColumns.open(
        file,
        RowFormat.TFRECORD,
        first.stream().map(this::entry).toList(),
        () -> {
          byte[] record = records.next();
          return record == null ? null : entry(record);
        });
  }

  private static Set<String> featureNames(byte[] record) {
    try {
      return Example.parse(record).names();
    } catch (MillraceException _) {
      return Set.of();
    }
  }

  private Entry entry(byte[] record) {
    number++;
    Map<String, Cell> cells = new LinkedHashMap<>();
    try {
      Example example = parses ? Example.parse(record) : Example.empty();
      for (String name : example.names()) {
        HostTensor values = Bridge.host(example.get(name));
        cells.put(
            name, new Cell.Values(values.size() == 1 ? values.reshape(Shape.scalar()) : values));
      }
    } catch (MillraceException e) {
      return Entry.unreadable(number, record, e.at(RowFormat.TFRECORD.place(file, number)));
    }
    if (wholeColumn != null) {
      HostTensor whole = HostTensor.wrap(DType.STRING, Shape.scalar(), new byte[][] {record});
      cells.put(wholeColumn, new Cell.Values(whole));
    }
    return new Entry(number, cells, record.length, null);
  }
}
