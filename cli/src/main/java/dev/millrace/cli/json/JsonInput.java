package dev.millrace.cli.json;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The tokens of one JSON document in UTF-8, which may hold NaN and Infinity. Whatever is built from
 * them is first reported to a budget, which may refuse by throwing.
 */
public final class JsonInput implements Closeable {
  private static final int MAX_QUOTED = 60;
  private static final int MAX_NAME_BYTES = 1024;
  private static final int MAX_SKIPPED_DEPTH = 1_000_000;

  /** The parser keeps an object for each level that it has been in. */
  private static final int BYTES_PER_LEVEL = 80;

  /** An array's header and padding. */
  private static final int BYTES_PER_ARRAY = 24;

  /** The parser's characters, their copy in one piece, a String, and its bytes. */
  private static final int COPIES_OF_ESCAPED_TEXT = 8;

  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_SKIPPED_DEPTH)
                  .maxNameLength(MAX_NAME_BYTES)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private final byte[] source;
  private final int length;
  private final int maxDepth;
  private final LongConsumer budget;
  private final JsonParser parser;
  private int deepestSkipped;

  /**
   * Starts before the first token of the first {@code length} bytes.
   *
   * @param maxDepth the most lists that a tensor's elements may lie in
   */
  public JsonInput(byte[] source, int length, int maxDepth, LongConsumer budget)
      throws IOException {
    this.source = source;
    this.length = length;
    this.maxDepth = maxDepth;
    this.budget = budget;
    this.parser = FACTORY.createParser(source, 0, length);
  }

  /** Returns the parser. Read strings with {@link #utf8}, since the parser's copies are large. */
  public JsonParser parser() {
    return parser;
  }

  int maxDepth() {
    return maxDepth;
  }

  /** Reports memory that is about to be used. */
  public void charge(long bytes) {
    budget.accept(bytes);
  }

  /** Returns the bytes of the string that is the current token. */
  public byte[] utf8() throws IOException {
    int start = stringStart();
    int end = start;
    boolean isEscaped = false;
    for (; end < length && source[end] != '"'; end++) {
      if (source[end] == '\\') {
        isEscaped = true;
        end++;
      }
    }
    if (!isEscaped && end < length) {
      // The parser checks these bytes when it moves past them.
      charge(BYTES_PER_ARRAY + (long) (end - start));
      return Arrays.copyOfRange(source, start, end);
    }
    charge(BYTES_PER_ARRAY + (long) COPIES_OF_ESCAPED_TEXT * (end - start));
    String text = parser.getText();
    require(
        text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE),
        "The string at offset %d has half of a surrogate pair, which is not text.",
        start - 1);
    return text.getBytes(UTF_8);
  }

  private int stringStart() {
    return (int) parser.currentTokenLocation().getByteOffset() + 1;
  }

  /**
   * Reads the object that starts at the current token, if it is {@code {"b64": "..."}}. Otherwise
   * this returns null, somewhere inside the object.
   */
  public byte @Nullable [] base64Object() throws IOException {
    if (!JsonBytes.KEY.equals(parser.nextFieldName())
        || parser.nextToken() != JsonToken.VALUE_STRING) {
      return null;
    }
    byte[] encoded = utf8();
    return parser.nextToken() == JsonToken.END_OBJECT ? JsonBytes.decode(encoded) : null;
  }

  /** Tells whether {@code {"b64": "..."}} starts at the current token, without moving on. */
  public boolean isAtBase64Object() throws IOException {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      return false;
    }
    int start = (int) parser.currentTokenLocation().getByteOffset();
    try (JsonParser ahead = FACTORY.createParser(source, start, length - start)) {
      return ahead.nextToken() == JsonToken.START_OBJECT
          && JsonBytes.KEY.equals(ahead.nextFieldName())
          && ahead.nextToken() == JsonToken.VALUE_STRING
          && ahead.nextToken() == JsonToken.END_OBJECT;
    }
  }

  /** Moves to the last token of the current value. */
  public void skip() throws IOException {
    int depth = parser.currentToken().isStructStart() ? 1 : 0;
    while (depth > 0) {
      JsonToken token = parser.nextToken();
      if (token.isStructEnd()) {
        depth--;
      } else if (token.isStructStart() && ++depth > deepestSkipped) {
        deepestSkipped = depth;
        charge(BYTES_PER_LEVEL);
      }
    }
  }

  /** Returns the start of the current value, for a message. */
  public String quoted() throws IOException {
    return switch (parser.currentToken()) {
      case START_ARRAY -> "a list";
      case START_OBJECT -> "an object";
      case VALUE_STRING -> {
        byte[] text = utf8();
        int shown = Math.min(text.length, 4 * MAX_QUOTED);
        yield shortened('"' + new String(text, 0, shown, UTF_8) + '"');
      }
      default -> shortened(parser.getText());
    };
  }

  /** Cuts text down to what fits in a message. */
  public static String shortened(String text) {
    return text.codePointCount(0, text.length()) > MAX_QUOTED
        ? text.substring(0, text.offsetByCodePoints(0, MAX_QUOTED)) + "..."
        : text;
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }
}
