package dev.millrace.cli.scoring.csv;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cli.scoring.csv.CsvLines.Line;
import dev.millrace.cli.scoring.table.RejectColumns;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.Skipped;
import dev.millrace.types.MillraceException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows below a CSV file's header. It reports every line that it skips between two of them. */
final class CsvBody {
  private static final Pattern TOTAL = Pattern.compile("(?i)\\s*(grand )?(totals?|sum):?\\s*");

  private final Path file;
  private final ReadAhead<Line> lines;
  private final char separator;
  private final Consumer<String> notes;
  private final List<String> columns;
  private final List<String> header;

  /** How many columns a file of rejects has in front of the rows. */
  private final int added;

  private final boolean verbatim;
  private boolean looksForReplacement;
  private final boolean headerMayRepeat;
  private final Skipped blanks;
  private final Skipped headers;
  private final Queue<Line> ahead = new ArrayDeque<>();
  private @Nullable Line last;

  /** Reads {@code lines} from the start of the file up to its first row. */
  CsvBody(Path file, CsvLines lines, CsvHeader header, CsvDialect options, Consumer<String> notes) {
    this.verbatim = options.verbatim();
    this.looksForReplacement = options.encoding() != null;
    this.file = file;
    this.lines = new ReadAhead<>(lines::next, Line::length);
    this.separator = lines.separator();
    this.notes = notes;
    this.blanks = new Skipped(file, RowFormat.CSV, "blank row");
    this.headers = new Skipped(file, RowFormat.CSV, "repeated header");
    Line top = header.line();
    for (long row = 1; row < top.number(); row++) {
      if (Objects.requireNonNull(lines.next()).isBlank() && !header.named()) {
        blanks.add(row);
      }
    }
    this.header =
        header.named()
            ? List.copyOf(Objects.requireNonNull(lines.next()).cells())
            : IntStream.rangeClosed(1, top.width() > 0 ? top.width() : top.cells().size())
                .mapToObj(String::valueOf)
                .toList();
    this.added = RejectColumns.count(this.header);
    this.columns = added == 0 ? this.header : original(this.header);
    // One word alone, or nothing but numbers, may well be data.
    this.headerMayRepeat = header.named() && top.width() > 1 && !top.hasOnlyNumbers();
  }

  List<String> columns() {
    return columns;
  }

  /** Returns the next row, or null at the end. */
  @Nullable Row next() {
    for (Line line; (line = nextLine()) != null; ) {
      if (line.isBlank() && (header.size() > 1 || line.cells().size() > 1)) {
        blanks.add(line.number());
      } else if (headerMayRepeat && line.cells().equals(header)) {
        headers.add(line.number());
      } else {
        last = line;
        return row(added == 0 ? line : new Line(line.number(), original(line.cells()), true));
      }
    }
    blanks.report(notes);
    headers.report(notes);
    if (last != null && last.width() > 0 && TOTAL.matcher(last.cells().getFirst()).matches()) {
      notes.accept(place(last) + " looks like a total, but is scored like any other row.");
    }
    last = null;
    return null;
  }

  /** Looks past blank lines, since those that end the file are no rows even of a single column. */
  private @Nullable Line nextLine() {
    if (!ahead.isEmpty()) {
      return ahead.remove();
    }
    for (Line line; (line = lines.next()) != null; ) {
      ahead.add(line);
      if (line.cells().size() > 1 || !line.isBlank()) {
        return ahead.remove();
      }
    }
    ahead.stream()
        .filter(line -> !line.cells().isEmpty())
        .forEach(line -> blanks.add(line.number()));
    ahead.clear();
    return null;
  }

  /** Returns a rejected row as it was before it was set aside. */
  private CsvCells original(List<String> written) {
    var cells = new CsvCells.Builder();
    for (String cell : written.subList(Math.min(added, written.size()), written.size())) {
      String text = verbatim ? cell : Formulas.restored(cell);
      cells.add(text.toCharArray(), 0, text.length());
    }
    return cells.build();
  }

  private Row row(Line line) {
    if (looksForReplacement && line.cells().hasReplacement()) {
      // With --encoding UTF-8 it is scored, since the file may really hold that character.
      looksForReplacement = false;
      notes.accept(
          place(line)
              + " is the first with \uFFFD, which may stand for bytes that are not text. Check that --encoding is right.");
    }
    MillraceException flaw = flaw(line);
    return new Row(
        line.number(),
        new TextCells(line.cells(), columns.size()),
        null,
        flaw == null ? null : new Row.Flaw(flaw, null));
  }

  private @Nullable MillraceException flaw(Line line) {
    if (line.width() > columns.size()) {
      return invalid(
          "%s, column %d: %s lies beyond the table's last column. Put a cell that contains '%c' in quotes, or name the right separator with --separator.",
          place(line), line.width(), quoted(line.cells().get(line.width() - 1)), separator);
    }
    for (int i = line.cells().size(); i < columns.size(); i++) {
      if (columns.size() > 1 && !columns.get(i).isBlank()) {
        // Any of its cells may be the one that was lost, so the others cannot be trusted.
        return invalid(
            "%s, column %s: The row ends after %d of %d cells. Complete it or remove it.",
            place(line), quoted(columns.get(i)), i, columns.size());
      }
    }
    return null;
  }

  private String place(Line line) {
    return RowFormat.CSV.place(file, line.number());
  }
}
