package dev.millrace.cli.scoring.csv;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.cli.scoring.csv.CsvLines.Line;
import dev.millrace.cli.scoring.table.Numerals;
import dev.millrace.cli.scoring.table.RejectColumns;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a CSV file, after working out its dialect from its first rows. */
public final class CsvRows {
  /** Commas come last, as the cells of the other dialects may well have one each. */
  private static final List<Character> SEPARATORS = List.of('\t', ';', '|', ',');

  private final Path file;
  private final BufferedInputStream in;
  private final CsvDialect options;
  private final Consumer<String> notes;
  private char separator;

  public CsvRows(Path file, BufferedInputStream in, CsvDialect options, Consumer<String> notes) {
    this.notes = notes;
    this.file = file;
    this.in = in;
    this.options = options;
  }

  public RowReader open(RowFormat format, Predicate<String> wanted) throws IOException {
    in.mark(Integer.MAX_VALUE);
    Character given = options.separator();
    separator = given != null ? given : findSeparator(format);
    List<Line> sample = sample(separator);
    CsvHeader header = header(sample, wanted);
    if (header == null) {
      var lines = lines(separator, false);
      for (Line line; (line = lines.next()) != null; ) {
        require(line.isBlank(), "%s: Name the header with --header-row.", place(line));
      }
      throw invalid("%s is empty: it has neither a header nor rows.", file);
    }
    in.mark(0);
    if (options.headerRow() == null && !options.noHeader()) {
      explain(sample, header);
    }
    var body =
        new CsvBody(
            file, lines(separator, isPadded(sample, header.line())), header, options, notes);
    return new RowReader(
        body.columns(),
        RowReader.readAhead(body::next, CsvRows::length),
        body::next,
        new Numerals(options.decimal(), separator == ','));
  }

  /** Returns the separator of the file that was opened. */
  public char separator() {
    return separator;
  }

  private CsvLines lines(char separator, boolean padded) {
    return new CsvLines(
        file, in, Objects.requireNonNullElse(options.encoding(), UTF_8), separator, padded);
  }

  /** Returns the first rows, as far as this separator can read them, and rewinds. */
  private List<Line> sample(char separator) throws IOException {
    CsvLines lines = lines(separator, false);
    List<Line> first = RowReader.readAhead(() -> nextOrNull(lines), Line::length);
    in.reset();
    return first;
  }

  private static @Nullable Line nextOrNull(CsvLines lines) {
    try {
      return lines.next();
    } catch (MillraceException e) {
      if (e.code() != StatusCode.INVALID_ARGUMENT) {
        throw e;
      }
      return null; // If the separator is right all the same, reading the rows will fail here too.
    }
  }

  /** Takes the separator that gives the most rows the same number of cells. */
  private char findSeparator(RowFormat format) throws IOException {
    char best = format == RowFormat.TSV ? '\t' : ',';
    long most = 0;
    for (char candidate : SEPARATORS) {
      List<Line> lines = sample(candidate).stream().filter(line -> line.width() > 0).toList();
      if (!lines.isEmpty() && isHint(lines.getFirst())) {
        return String.join(String.valueOf(candidate), lines.getFirst().cells()).charAt(4);
      }
      if (holdsRejects(lines)) {
        return candidate;
      }
      List<Integer> sizes = lines.stream().map(line -> line.cells().size()).toList();
      for (int size : sizes.stream().filter(size -> size > 1).distinct().toList()) {
        long agreeing = sizes.stream().filter(other -> other == size).count();
        if (agreeing > most && 2 * agreeing >= sizes.size()) {
          best = candidate;
          most = agreeing;
        }
      }
    }
    return best;
  }

  private static boolean holdsRejects(List<Line> lines) {
    return !lines.isEmpty() && RejectColumns.count(lines.getFirst().cells()) > 0;
  }

  /** Tells whether this is the line by which Excel is told the separator, such as "sep=;". */
  private static boolean isHint(Line line) {
    return line.number() == 1 && String.join(",", line.cells()).matches("sep=[^\"]");
  }

  private @Nullable CsvHeader header(List<Line> sample, Predicate<String> wanted)
      throws IOException {
    require(
        sample.stream().limit(1).flatMap(line -> line.cells().stream()).noneMatch(CsvRows::hasNul),
        "%s is not text in UTF-8. Save a workbook as CSV first; for UTF-16 without a byte-order mark, give --encoding UTF-16LE.",
        file);
    if (holdsRejects(sample)) {
      return new CsvHeader(sample.getFirst(), true); // The options are for the file they came from.
    }
    Integer row = options.headerRow();
    if (row != null) {
      CsvLines lines = lines(separator, false);
      Line line = lines.next();
      while (line != null && line.number() < row) {
        line = lines.next();
      }
      in.reset();
      if (line == null || line.width() == 0) {
        throw invalid("%s has no header in row %d.", file, row);
      }
      return new CsvHeader(line, true);
    }
    List<Line> rows =
        sample.stream()
            .map(line -> isHint(line) ? new Line(1, CsvCells.NONE, false) : line)
            .toList();
    return options.noHeader()
        ? rows.stream()
            .filter(line -> !line.isBlank())
            .map(line -> new CsvHeader(line, false))
            .findFirst()
            .orElse(null)
        : CsvHeader.find(file, rows, wanted);
  }

  private static boolean hasNul(String cell) {
    return cell.indexOf(0) >= 0;
  }

  /** Tells whether the header and the row below it have a space at each separator. */
  private static boolean isPadded(List<Line> sample, Line header) {
    return header.width() > 1
        && sample.stream()
            .filter(line -> line.number() >= header.number() && line.width() > 0)
            .limit(2)
            .flatMap(line -> line.cells().stream().skip(1))
            .allMatch(cell -> cell.isEmpty() || cell.startsWith(" "));
  }

  private void explain(List<Line> sample, CsvHeader header) {
    long start = header.line().number();
    if (!header.named()) {
      notes.accept(file + " has no header: its first row of numbers is row " + start + ".");
    } else if (sample.stream()
        .anyMatch(line -> line.number() < start && !line.isBlank() && !isHint(line))) {
      notes.accept(file + " has its header in row " + start + ". The rows above are skipped.");
    }
  }

  private static long length(Row row) {
    return ((TextCells) row.cells()).text().length();
  }

  private String place(Line line) {
    return RowFormat.CSV.place(file, line.number());
  }
}
