package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.graph.Attributes;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Reads code points from encoded text, under an op's policy for malformed input. */
final class TextDecoder {
  /** Receives a code point and the offset of its first byte. */
  interface Sink {
    void accept(int codePoint, int offset);
  }

  private static final int MALFORMED = -1;

  private final Charset charset;
  private final String errors;
  private final int replacement;
  private final boolean replacesControls;

  TextDecoder(Attributes attrs) {
    charset = charset(attrs.getString("input_encoding"));
    errors = attrs.getString("errors");
    replacement = replacement(attrs);
    replacesControls = attrs.getBoolean("replace_control_characters");
  }

  static int replacement(Attributes attrs) {
    int code = attrs.getInt("replacement_char");
    require(Character.isValidCodePoint(code), "The replacement %d is not a code point.", code);
    return code;
  }

  /** Finds a charset as ICU does, whatever the case and punctuation of its name. */
  static Charset charset(String name) {
    String wanted = plain(name);
    for (Charset common :
        List.of(UTF_8, StandardCharsets.UTF_16BE, StandardCharsets.UTF_32BE, ISO_8859_1)) {
      if (plain(common.name()).equals(wanted)) {
        return common;
      }
    }
    return Charset.availableCharsets().values().stream()
        .filter(charset ->
            Stream.concat(Stream.of(charset.name()), charset.aliases().stream())
                .anyMatch(alias -> plain(alias).equals(wanted)))
        .findFirst()
        .orElseThrow(() -> invalid("There is no encoding named '%s'.", name));
  }

  private static String plain(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
  }

  void decode(byte[] text, Sink sink) {
    if (!charset.equals(UTF_8)) {
      decodeWithCharset(text, sink);
      return;
    }
    for (int at = 0; at < text.length; ) {
      int width = Utf8.widthAt(text, at);
      emit(width < 0 ? MALFORMED : Utf8.codePointAt(text, at, width), at, sink);
      at += Math.abs(width);
    }
  }

  private void decodeWithCharset(byte[] text, Sink sink) {
    CharsetDecoder decoder = charset.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(text);
    CharBuffer out = CharBuffer.allocate(2);
    if (charset.equals(StandardCharsets.UTF_32BE) || charset.equals(StandardCharsets.UTF_32LE)) {
      // These decoders would drop a byte order mark if it came first.
      decoder.decode(ByteBuffer.allocate(Integer.BYTES), out, false);
    }
    while (in.hasRemaining()) {
      int start = in.position();
      // Room for one character at a time reveals where each starts.
      CoderResult result = decoder.decode(in, out.clear().limit(1), true);
      if (result.isOverflow() && out.position() == 0) {
        result = decoder.decode(in, out.limit(2), true);
      }
      if (out.position() > 0) {
        out.flip().codePoints().forEach(code -> emit(code, start, sink));
      } else if (result.isError()) {
        emit(MALFORMED, start, sink);
        // Java blames a lone surrogate's neighbour too; ICU does not.
        boolean pair = result.length() == 4 && charset.name().startsWith("UTF-16");
        in.position(in.position() + (pair ? 2 : result.length()));
      }
    }
  }

  private void emit(int code, int offset, Sink sink) {
    if (code == MALFORMED && errors.equals("strict")) {
      throw invalid("The input is not valid %s at byte %d.", charset, offset);
    }
    if (code != MALFORMED && !(replacesControls && code < ' ')) {
      sink.accept(code, offset);
    } else if (!errors.equals("ignore")) {
      sink.accept(replacement, offset);
    }
  }
}
