package dev.millrace.data;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.bridge.Bridge;
import dev.millrace.bridge.ElementForm;
import dev.millrace.format.compress.CompressedStreams;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.host.HostTensor;
import dev.millrace.types.Compression;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The datasets that read files. As in Python, each is a flat map over the files' names, so that
 * workers can divide the files.
 */
final class FileSources {
  static final ElementForm TEXT = new ElementForm.Dense(DType.STRING, Shape.scalar());
  private static final long BUFFER_BYTES = 256 << 10;

  private FileSources() {}

  /** Returns the files that a pattern matches in a folder, sorted, or throws if there is none. */
  static List<Path> matching(Path folder, String pattern) {
    List<Path> files = anyMatching(folder, pattern);
    if (files.isEmpty()) {
      FileOps.requireDirectory(folder);
      throw StatusCode.NOT_FOUND.error("No file in %s matches '%s'.", folder, pattern);
    }
    return files;
  }

  /** Like {@link #matching}, but there may be none. */
  static List<Path> anyMatching(Path folder, String pattern) {
    String quoted = FileOps.escape(name(folder));
    return FileOps.matching(quoted.endsWith("/") ? quoted + pattern : quoted + "/" + pattern)
        .stream()
        .map(Schemes::path)
        .filter(file -> !Files.isDirectory(file))
        .toList();
  }

  static Dataset tfRecords(List<Path> files) {
    return eachOf(files, CompressedStreams::detect, FileSources::tfRecords);
  }

  static Dataset tfRecords(Tensor names, Tensor compression) {
    return reader("TFRecordDataset", names, compression).giving(TEXT);
  }

  static Dataset textLines(List<Path> files) {
    return eachOf(files, FileSources::gzipOrNone, FileSources::textLines);
  }

  static Dataset textLines(Tensor names, Tensor compression) {
    return reader("TextLineDataset", names, compression).giving(TEXT);
  }

  static Dataset fixedLengthRecords(List<Path> files, long header, long record, long footer) {
    require(
        header >= 0 && record > 0 && footer >= 0,
        "A record needs at least 1 byte and no size may be negative, but they are %d, %d and %d.",
        header,
        record,
        footer);
    // Any bytes may start such a file, so only its name can tell that it is compressed.
    List<Compression> compressions =
        files.stream()
            .map(file -> name(file).endsWith(".gz") ? Compression.GZIP : Compression.NONE)
            .toList();
    return flatMap(
        files,
        compressions,
        (name, compression) ->
            new DatasetCall("FixedLengthRecordDatasetV2")
                .input(name, header, record, footer, BUFFER_BYTES, compression)
                .giving(TEXT));
  }

  static Dataset csv(List<Path> files, CsvFormat format) {
    return csvRows(files, format.infersColumns ? CsvInference.complete(format, files) : format);
  }

  /** Reads only the columns that the format lists. */
  static Dataset csvRows(List<Path> files, CsvFormat format) {
    require(
        !format.columns.isEmpty(),
        "At least one column is needed. Add some to the format, or call inferColumns.");
    List<String> names = new ArrayList<>(format.columns.keySet());
    long[] positions = {};
    if (format.hasHeader && !files.isEmpty()) {
      List<String> header = CsvHeader.commonTo(files, format);
      names.sort(Comparator.comparingInt(header::indexOf));
      positions = names.stream().mapToLong(header::indexOf).toArray();
    }
    Tensor selected = Tf.tensor(positions);
    List<HostTensor> defaults = names.stream().map(format.columns::get).toList();
    ElementForm row =
        ElementForm.tuple(
            defaults.stream()
                .<ElementForm>map(value -> new ElementForm.Dense(value.dtype(), Shape.scalar()))
                .toList());
    return eachOf(
            files,
            FileSources::gzipOrNone,
            (name, compression) ->
                reader("CSVDataset", name, compression)
                    .attr("_column_names", names)
                    .attr("_missing", format.missing)
                    .input(
                        format.hasHeader,
                        String.valueOf(format.delimiter),
                        true,
                        format.missing.getFirst(),
                        selected)
                    .inputs(defaults.stream().map(Bridge::literal).toList())
                    .giving(row))
        .map(fields -> {
          Map<String, Tensor> named = new HashMap<>();
          names.forEach(name -> named.put(name, fields.get(named.size())));
          return named;
        });
  }

  private static DatasetCall reader(String op, Tensor names, Tensor compression) {
    return new DatasetCall(op).input(names, compression, BUFFER_BYTES);
  }

  /** TensorFlow's ops must be told the compression, so it is found out now. */
  private static Dataset eachOf(
      List<Path> files,
      Function<byte[], Compression> detect,
      BiFunction<Tensor, Tensor, Dataset> reader) {
    return flatMap(files, files.stream().map(FileSources::head).map(detect).toList(), reader);
  }

  private static Dataset flatMap(
      List<Path> files,
      List<Compression> compressions,
      BiFunction<Tensor, Tensor, Dataset> reader) {
    Tensor kinds =
        Tf.tensor(compressions.stream().map(Compression::tensorFlowName).toArray(String[]::new));
    return Dataset.tensorSlices(names(files), kinds)
        .flatMap(file -> reader.apply(file.get(0), file.get(1)));
  }

  /** A pipe can be read only once, so it counts as not compressed. */
  private static byte[] head(Path file) {
    boolean isPipe = !Files.isRegularFile(file) && Files.exists(file) && !Files.isDirectory(file);
    return isPipe ? new byte[0] : FileErrors.readHead(file, CompressedStreams.HEAD_BYTES);
  }

  private static Compression gzipOrNone(byte[] head) {
    return CompressedStreams.isGzip(head) ? Compression.GZIP : Compression.NONE;
  }

  static Tensor names(List<Path> files) {
    return Tf.tensor(files.stream().map(FileSources::name).toArray(String[]::new));
  }

  /** The pipeline may run in a process with another working folder. */
  static String name(Path file) {
    return Schemes.name(file.toAbsolutePath());
  }
}
