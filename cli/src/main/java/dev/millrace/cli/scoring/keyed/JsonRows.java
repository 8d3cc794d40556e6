package dev.millrace.cli.scoring.keyed;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.millrace.cli.scoring.keyed.KeyedColumns.Entry;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RejectColumns;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.cli.scoring.table.Skipped;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads JSON Lines: an object for each row, or a bare value. An array of objects works too. */
public final class JsonRows {
  /** Reads NaN and Infinity, which Python writes, and strings as long as the heap allows. */
  public static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .build();

  /** After a malformed row, the encoding is not for the next few bytes to decide. */
  private static final JsonFactory RESUMING =
      MAPPER.getFactory().rebuild().disable(JsonFactory.Feature.CHARSET_DETECTION).build();

  private static final String BARE_COLUMN = "value";

  private final Path file;
  private final Consumer<String> notes;
  private final Skipped blanks;
  private final @Nullable Tape tape;

  /** Null where reading cannot go on after a malformed row, or is not to. */
  private @Nullable JsonLines lines;

  private JsonParser parser;

  /** What lies before the place where the parser started. */
  private long offsetsBefore;

  private long linesBefore;
  private long line;
  private long previousEnd;
  private boolean isInArray;
  private boolean hasRows;
  private boolean ended;

  private JsonRows(Path file, JsonParser parser, @Nullable Tape tape, Consumer<String> notes) {
    this.file = file;
    this.parser = parser;
    this.tape = tape;
    this.lines = tape == null ? null : new JsonLines(tape);
    this.notes = notes;
    this.blanks = new Skipped(file, RowFormat.JSONL, "blank line");
  }

  /**
   * Reads the first rows.
   *
   * @param resumes whether to read on after a malformed row, which is otherwise the last
   */
  public static RowReader open(
      Path file,
      InputStream in,
      @Nullable Charset encoding,
      boolean resumes,
      Consumer<String> notes)
      throws IOException {
    // The parser reads UTF-8 itself. Given a decoder, a reader refuses bytes that are not text.
    Reader text =
        encoding == null || encoding.equals(UTF_8)
            ? null
            : new InputStreamReader(in, encoding.newDecoder());
    Tape tape = !resumes ? null : text == null ? new Tape(in) : new Tape(text);
    JsonParser parser =
        tape != null
            ? tape.parserAt(0, MAPPER.getFactory())
            : text == null ? MAPPER.createParser(in) : MAPPER.createParser(text);
    var rows = new JsonRows(file, parser, tape, notes);
    if (text == null && parser.getInputSource() instanceof Reader) {
      rows.stopResuming(); // The parser counts characters of UTF-16, and the tape holds bytes.
    } else if (rows.lines != null) {
      rows.lines.moveTo(rows.offset()); // Past a byte-order mark.
    }
    return KeyedColumns.open(
        file, RowFormat.JSONL, RowReader.readAhead(rows::next, Entry::bytes), rows::next);
  }

  private void stopResuming() {
    lines = null;
    if (tape != null) {
      tape.release(Long.MAX_VALUE);
    }
  }

  private @Nullable Entry next() {
    try {
      try {
        return ended ? null : nextEntry();
      } catch (JsonProcessingException e) {
        return malformed(e);
      }
    } catch (IOException e) {
      throw InputFile.failure(file, e);
    }
  }

  private @Nullable Entry nextEntry() throws IOException {
    long start = offset();
    if (lines != null) {
      lines.skipSpace();
    }
    JsonNode value = nextValue();
    if (value == null) {
      blanks.report(notes);
      ended = true;
      return null;
    }
    hasRows = true;
    previousEnd = linesBefore + parser.currentTokenLocation().getLineNr();
    if (lines != null) {
      if (lines.hasDebrisAfter(offset())) {
        throw new JsonParseException(parser, "Unexpected text after the value");
      }
      lines.moveTo(offset());
    }
    return value.has(RejectColumns.PLACE) && value.has(RejectColumns.REASON)
        ? rejected(value, offset() - start)
        : entry(value, offset() - start);
  }

  private Entry entry(JsonNode value, long bytes) {
    Map<String, Cell> cells = new LinkedHashMap<>();
    if (value.isObject() && !JsonCells.isBase64(value)) {
      value.forEachEntry((name, node) -> cells.put(name, cell(node)));
    } else {
      cells.put(BARE_COLUMN, cell(value));
    }
    return new Entry(line, cells, bytes, null);
  }

  /** Returns the row in a line of a file of rejects, where a malformed one may have been mended. */
  private Entry rejected(JsonNode value, long bytes) throws IOException {
    JsonNode text = value.get(RejectColumns.TEXT);
    if (text == null) {
      return entry(value.has(RejectColumns.ROW) ? value.get(RejectColumns.ROW) : value, bytes);
    }
    try {
      JsonNode row =
          MAPPER.reader(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readTree(text.asText());
      if (!row.isMissingNode() && text.asText().indexOf('\uFFFD') < 0) {
        return entry(row, bytes);
      }
    } catch (JsonProcessingException _) {
      // It is set aside once more.
    }
    MillraceException reason =
        invalid(
            "%s: Its '%s' is not a row of JSON, or has lost characters. Mend it, or put the row in its place as '%s'.",
            RowFormat.JSONL.place(file, line), RejectColumns.TEXT, RejectColumns.ROW);
    return new Entry(line, Map.of(), bytes, new Row.Flaw(reason, new Cell.Json(text)));
  }

  private Entry malformed(JsonProcessingException failure) throws IOException {
    JsonLocation at = Objects.requireNonNullElse(failure.getLocation(), parser.currentLocation());
    long number = lines != null ? lines.line() : line > 0 ? line : linesBefore + at.getLineNr();
    // The rest of Jackson's message is advice for programmers.
    String cause =
        failure
            .getOriginalMessage()
            .replaceFirst("(?s)(: | \\((?!')|\\R).*", "")
            .replace("('", "'");
    MillraceException reason =
        invalid(
            "%s: This is not valid JSON: %s, at line %d, column %d.%s",
            RowFormat.JSONL.place(file, number),
            cause,
            linesBefore + at.getLineNr(),
            at.getColumnNr(),
            cause.contains("UTF-8") ? " Name the file's encoding with --encoding." : "");
    if (isInArray) {
      throw reason; // There is no telling where the array's next row starts.
    } else if (tape == null) {
      ended = true;
      return new Entry(number, Map.of(), 0, new Row.Flaw(reason, null));
    } else if (lines == null) {
      throw invalid(
          "%s To set it aside, name the file's encoding, as in --encoding UTF-16.",
          reason.getMessage());
    }
    countBlanks(number);
    byte[] content = lines.cutOut();
    offsetsBefore = lines.offset();
    previousEnd = lines.line();
    linesBefore = previousEnd - 1;
    parser.close();
    parser = tape.parserAt(offsetsBefore, RESUMING);
    return Entry.unreadable(number, content, reason);
  }

  private void countBlanks(long upTo) {
    for (; !isInArray && previousEnd + 1 < upTo; previousEnd++) {
      blanks.add(previousEnd + 1);
    }
  }

  private @Nullable JsonNode nextValue() throws IOException {
    line = 0;
    JsonToken token = parser.nextToken();
    if (token == JsonToken.END_ARRAY) {
      token = parser.nextToken();
    }
    if (token == null) {
      return null;
    }
    line = linesBefore + parser.currentTokenLocation().getLineNr();
    countBlanks(line);
    if (token != JsonToken.START_ARRAY) {
      return MAPPER.readTree(parser);
    }
    // After rows that stood alone, this is one of them, or one that was cut off at its bracket.
    if (parser.nextToken() == JsonToken.START_OBJECT && (isInArray || !hasRows)) {
      isInArray = true;
      stopResuming();
      line = linesBefore + parser.currentTokenLocation().getLineNr();
      return MAPPER.readTree(parser);
    }
    ArrayNode values = MAPPER.createArrayNode();
    for (; parser.currentToken() != JsonToken.END_ARRAY; parser.nextToken()) {
      values.add(MAPPER.<JsonNode>readTree(parser));
    }
    return values;
  }

  private long offset() {
    JsonLocation at = parser.currentLocation();
    return offsetsBefore + Math.max(at.getByteOffset(), at.getCharOffset());
  }

  private static Cell cell(JsonNode node) {
    return node.isNull() ? Cell.MISSING : new Cell.Json(node);
  }
}
