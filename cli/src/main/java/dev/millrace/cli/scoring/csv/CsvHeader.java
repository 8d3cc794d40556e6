package dev.millrace.cli.scoring.csv;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cli.scoring.csv.CsvLines.Line;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Where the table of a CSV file starts, below any title.
 *
 * @param line the header, or the first row of a table that has none
 * @param named whether the line holds names
 */
record CsvHeader(Line line, boolean named) {
  private static final int FIRST_LIKELY_YEAR = 1900;

  /**
   * Finds the header among a file's first rows, or returns null if all of them are blank.
   *
   * @param wanted tells whether a cell names an input, or a column that the user has named
   */
  static @Nullable CsvHeader find(Path file, List<Line> lines, Predicate<String> wanted) {
    int width = usualWidth(lines);
    Line best = null;
    long most = 0;
    boolean inTable = false;
    for (Line line : lines) {
      long names = line.cells().stream().filter(wanted).distinct().count();
      if (names > most && !(inTable && hasNumbers(line))) {
        best = line;
        most = names;
      }
      inTable |= line.width() >= width && !isComment(line);
      if (line.width() >= width && line.hasOnlyNumbers()) {
        break;
      }
    }
    if (best != null) {
      return byName(file, lines, best, most);
    }
    List<Line> full = lines.stream().filter(line -> line.width() >= width).toList();
    if (full.isEmpty()) {
      return null;
    }
    Line first = full.stream().filter(line -> !isComment(line)).findFirst().orElse(full.getFirst());
    return byContent(file, lines, first);
  }

  /** Returns the most frequent width among the rows that are not blank; the larger one in a tie. */
  static int usualWidth(List<Line> lines) {
    return lines.stream()
        .filter(line -> line.width() > 0)
        .collect(Collectors.groupingBy(Line::width, Collectors.counting()))
        .entrySet()
        .stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry::getKey))
        .map(Map.Entry::getKey)
        .orElse(1);
  }

  /** One name alone may be a value that happens to spell it, so nothing as wide may adjoin it. */
  private static CsvHeader byName(Path file, List<Line> lines, Line header, long names) {
    Line above = header.number() == 1 ? null : lines.get((int) header.number() - 2);
    if (names == 1 && above != null && above.width() >= header.width() && !isComment(above)) {
      throw invalid(
          "%s: It looks like the header, but so does the row above it. Name the header with --header-row.",
          RowFormat.CSV.place(file, header.number()));
    }
    return new CsvHeader(header, true);
  }

  private static CsvHeader byContent(Path file, List<Line> lines, Line first) {
    if (!hasNumbers(first)) {
      return new CsvHeader(first, true);
    }
    // A row with numbers that is too short for the table is a broken row, not a title.
    Line start =
        lines.stream()
            .filter(line -> !line.isBlank() && line.hasOnlyNumbers())
            .min(Comparator.comparingLong(Line::number))
            .filter(line -> line.number() < first.number())
            .orElse(first);
    boolean belowText =
        lines.stream().anyMatch(line -> line.number() == start.number() - 1 && isWordy(line));
    if (!start.equals(first) || belowText || !first.hasOnlyNumbers() || counts(first)) {
      throw unclear(file, start);
    }
    return new CsvHeader(first, false);
  }

  private static MillraceException unclear(Path file, Line line) {
    return invalid(
        "%s: It is not clear whether %s is the header or the first row. Give --header-row N or --no-header.",
        RowFormat.CSV.place(file, line.number()), quoted(line.cells()));
  }

  /** A row with numbers is none, even if it starts with "#DIV/0!". */
  private static boolean isComment(Line line) {
    return line.width() > 0 && line.cells().getFirst().startsWith("#") && !hasNumbers(line);
  }

  /** Tells whether a row may be a header that lacks some names. */
  private static boolean isWordy(Line line) {
    return line.width() > 1 && !isComment(line);
  }

  private static boolean hasNumbers(Line line) {
    return line.cells().stream().anyMatch(Numerals::isNumber);
  }

  /** Tells whether the cells count up from 0, as unnamed columns do in pandas, or count years. */
  private static boolean counts(Line line) {
    List<String> cells =
        line.cells().stream().map(String::strip).filter(c -> !c.isEmpty()).toList();
    if (cells.size() < 2 || !cells.getFirst().matches("\\d{1,4}")) {
      return false;
    }
    int start = Integer.parseInt(cells.getFirst());
    return (start == 0 || start >= FIRST_LIKELY_YEAR)
        && IntStream.range(0, cells.size())
            .allMatch(i -> cells.get(i).equals(String.valueOf(start + i)));
  }
}
