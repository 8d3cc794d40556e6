package dev.millrace.cli.serve.rest;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.millrace.cli.json.JsonInput;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;

/** The JSON object of a request, and the limits under which it is read. */
public final class Body {
  static final String SIGNATURE_NAME = "signature_name";

  /** Reads or skips the value of one member. It starts at its first token and ends at its last. */
  interface MemberReader {
    void read(String key, JsonInput input) throws IOException;
  }

  private static final int MAX_SIGNATURE_BYTES = 1024;

  private final byte[] bytes;
  private final int length;
  private final int maxDepth;
  private final IntConsumer rowCheck;
  private final LongConsumer budget;

  /**
   * Takes over the first {@code length} bytes of an array.
   *
   * @param budget is told of memory before it is used, and may refuse by throwing
   */
  Body(byte[] bytes, int length, int maxDepth, IntConsumer rowCheck, LongConsumer budget) {
    this.bytes = bytes;
    this.length = length;
    this.maxDepth = maxDepth;
    this.rowCheck = rowCheck;
    this.budget = budget;
    boolean hasByteOrderMark =
        length >= 3
            && bytes[0] == (byte) 0xef
            && bytes[1] == (byte) 0xbb
            && bytes[2] == (byte) 0xbf;
    for (int i = 0; hasByteOrderMark && i < 3; i++) {
      bytes[i] = ' ';
    }
  }

  /** Goes through the members once. It may be called again. */
  void forEachMember(MemberReader reader) {
    try (var input = new JsonInput(bytes, length, maxDepth, budget)) {
      JsonParser parser = input.parser();
      JsonToken first = parser.nextToken();
      require(first != null, "JSON Parse error: The document is empty.");
      if (first != JsonToken.START_OBJECT) {
        throw invalid("Is not object: the body must be a JSON object, not %s.", input.quoted());
      }
      for (String key; (key = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        reader.read(key, input);
      }
      require(parser.nextToken() == null, "JSON Parse error: More follows the document's end.");
    } catch (StreamConstraintsException e) {
      throw invalid("JSON Parse error: %s.", e.getOriginalMessage().replaceAll(", from `.*`", ""));
    } catch (JsonProcessingException e) {
      throw syntaxError(e);
    } catch (IOException e) {
      throw invalid("JSON Parse error: %s", e.getMessage());
    }
  }

  private static MillraceException syntaxError(JsonProcessingException cause) {
    JsonLocation at = cause.getLocation();
    // What follows these words names the parser's own classes and options.
    String reason =
        cause.getOriginalMessage()
            .split(": was expecting| \\(start marker| \\(for |: enable ", 2)[0];
    return invalid(
        "JSON Parse error: Invalid value at offset %d. %s.",
        at == null ? 0 : at.getByteOffset(), reason);
  }

  static String signatureName(JsonInput input) throws IOException {
    if (input.parser().currentToken() != JsonToken.VALUE_STRING) {
      throw invalid("The '%s' key must be a string value, not %s.", SIGNATURE_NAME, input.quoted());
    }
    byte[] name = input.utf8();
    require(
        name.length <= MAX_SIGNATURE_BYTES,
        "A signature's name may have %d bytes, not %d.",
        MAX_SIGNATURE_BYTES,
        name.length);
    return new String(name, UTF_8);
  }

  /** Refuses a request that has, so far, more rows than the limit. */
  void checkRows(int rows) {
    rowCheck.accept(rows);
  }
}
