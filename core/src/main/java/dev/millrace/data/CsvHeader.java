package dev.millrace.data;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the names of the columns of CSV files. */
final class CsvHeader {
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private CsvHeader() {}

  /** Returns the header that all the files must have, after checking that it has every column. */
  static List<String> commonTo(List<Path> files, CsvFormat format) {
    Path first = files.getFirst();
    List<String> header = read(first, format.delimiter);
    for (String column : format.columns.keySet()) {
      require(header.contains(column), "%s has no column '%s', only %s.", first, column, header);
    }
    for (Path file : files.subList(1, files.size())) {
      List<String> other = read(file, format.delimiter);
      require(
          other.equals(header),
          "%s has the columns %s, but %s has %s.",
          file,
          other,
          first,
          header);
    }
    return header;
  }

  private static List<String> read(Path file, char delimiter) {
    String line;
    try (DatasetIterator lines = FileSources.textLines(List.of(file)).iterator()) {
      if (!lines.hasNext()) {
        throw invalid("%s is empty, so it has no header.", file);
      }
      line = lines.next().tensor().toText().replaceFirst("^" + BYTE_ORDER_MARK, "");
    }
    String separator = "\\x%02x".formatted((int) delimiter);
    Matcher field =
        Pattern.compile("\\G(?:\"((?:[^\"]++|\"\")*+)\"|([^" + separator + "]*+))" + separator)
            .matcher(line + delimiter);
    List<String> names = new ArrayList<>();
    while (field.find()) {
      names.add(field.group(1) != null ? field.group(1).replace("\"\"", "\"") : field.group(2));
    }
    return names;
  }
}
