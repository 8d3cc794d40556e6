package dev.millrace.cli.json;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Bytes in JSON: a string if they are text, and otherwise {@code {"b64": "..."}}. */
public final class JsonBytes {
  public static final String KEY = "b64";

  private JsonBytes() {}

  /** Returns the text that bytes spell, or null if they are not UTF-8. */
  public static @Nullable String text(byte[] bytes) {
    var text = new String(bytes, UTF_8);
    return Arrays.equals(text.getBytes(UTF_8), bytes) ? text : null;
  }

  /** Decodes Base64, which may lack its padding or be broken into lines. This reuses the array. */
  public static byte[] decode(byte[] encoded) {
    int kept = 0;
    for (byte character : encoded) {
      if (character != '\n' && character != '\r' && character != ' ' && character != '\t') {
        encoded[kept++] = character;
      }
    }
    try {
      return Base64.getDecoder()
          .decode(kept == encoded.length ? encoded : Arrays.copyOf(encoded, kept));
    } catch (IllegalArgumentException _) {
      throw invalid("Unable to base64 decode a value: its '%s' is not Base64.", KEY);
    }
  }

  /** Writes a string if the bytes are UTF-8, and else an object. */
  public static void write(JsonGenerator json, byte[] bytes) throws IOException {
    String text = text(bytes);
    if (text == null) {
      writeBase64(json, bytes);
    } else {
      json.writeString(text);
    }
  }

  static void writeBase64(JsonGenerator json, byte[] bytes) throws IOException {
    json.writeStartObject();
    json.writeBinaryField(KEY, bytes);
    json.writeEndObject();
  }
}
