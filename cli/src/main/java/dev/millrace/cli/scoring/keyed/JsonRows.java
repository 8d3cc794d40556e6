package dev.millrace.cli.scoring.keyed;

import static dev.millrace.host.Arguments.invalid;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.millrace.cli.scoring.keyed.KeyedColumns.Entry;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.InputFile;
import dev.millrace.cli.scoring.table.JsonCells;
import dev.millrace.cli.scoring.table.RowFormat;
import dev.millrace.cli.scoring.table.RowReader;
import dev.millrace.cli.scoring.table.Skipped;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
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

  private static final String BARE_COLUMN = "value";

  private final Path file;
  private final JsonParser parser;
  private final Consumer<String> notes;
  private final Skipped blanks;
  private long line;
  private long previousEnd;

  private JsonRows(Path file, JsonParser parser, Consumer<String> notes) {
    this.file = file;
    this.parser = parser;
    this.notes = notes;
    this.blanks = new Skipped(file, RowFormat.JSONL, "blank line");
  }

  public static RowReader open(
      Path file, InputStream in, @Nullable Charset encoding, Consumer<String> notes)
      throws IOException {
    var rows =
        new JsonRows(
            file,
            encoding == null
                ? MAPPER.createParser(in)
                : MAPPER.createParser(new InputStreamReader(in, encoding)),
            notes);
    return KeyedColumns.open(
        file, RowFormat.JSONL, RowReader.readAhead(rows::next, Entry::bytes), rows::next);
  }

  private @Nullable Entry next() {
    try {
      long start = offset();
      JsonNode value = nextValue();
      if (value == null) {
        blanks.report(notes);
        return null;
      }
      previousEnd = parser.currentTokenLocation().getLineNr();
      Map<String, Cell> cells = new LinkedHashMap<>();
      if (value.isObject() && !JsonCells.isBase64(value)) {
        value.forEachEntry((name, node) -> cells.put(name, cell(node)));
      } else {
        cells.put(BARE_COLUMN, cell(value));
      }
      return new Entry(line, cells, offset() - start);
    } catch (JsonProcessingException e) {
      JsonLocation at = Objects.requireNonNullElse(e.getLocation(), parser.currentLocation());
      // The rest of Jackson's message is advice for programmers.
      String reason =
          e.getOriginalMessage().replaceFirst("(?s)(: | \\((?!')|\\R).*", "").replace("('", "'");
      throw invalid(
          "%s: This is not valid JSON: %s, at line %d, column %d.%s",
          RowFormat.JSONL.place(file, line > 0 ? line : at.getLineNr()),
          reason,
          at.getLineNr(),
          at.getColumnNr(),
          reason.contains("UTF-8") ? " Name the file's encoding with --encoding." : "");
    } catch (IOException e) {
      throw InputFile.failure(file, e);
    }
  }

  private @Nullable JsonNode nextValue() throws IOException {
    line = 0;
    boolean isInArray = !parser.getParsingContext().inRoot();
    JsonToken token = parser.nextToken();
    if (token == JsonToken.END_ARRAY) {
      token = parser.nextToken();
    }
    if (token == null) {
      return null;
    }
    line = parser.currentTokenLocation().getLineNr();
    for (long blank = previousEnd + 1; !isInArray && blank < line; blank++) {
      blanks.add(blank);
    }
    if (token != JsonToken.START_ARRAY) {
      return MAPPER.readTree(parser);
    }
    if (parser.nextToken() == JsonToken.START_OBJECT) {
      line = parser.currentTokenLocation().getLineNr();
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
    return Math.max(at.getByteOffset(), at.getCharOffset());
  }

  private static Cell cell(JsonNode node) {
    return node.isNull() ? Cell.MISSING : new Cell.Json(node);
  }
}
