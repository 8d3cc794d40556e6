package dev.millrace.cli.serve;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.fs.Schemes;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.host.Limits;
import dev.millrace.shaded.protobuf.Message;
import dev.millrace.shaded.protobuf.TextFormat;
import java.nio.file.Path;

/** Reads the server's configuration files, which are protobuf messages in text format. */
public final class ConfigFiles {
  private static final int MAX_BYTES = 4 << 20;
  private static final TextFormat.Parser PARSER =
      TextFormat.Parser.newBuilder().setRecursionLimit(Limits.MESSAGE_NESTING).build();

  private ConfigFiles() {}

  /** Fills a message from a file. A field that the message does not have is an error. */
  static <B extends Message.Builder> B read(String name, B message) {
    return parse(name, text(Schemes.path(name)), message);
  }

  /** Fills a message from the text of the file with this name. */
  public static <B extends Message.Builder> B parse(String name, String text, B message) {
    try {
      PARSER.merge(text, message);
      return message;
    } catch (TextFormat.ParseException e) {
      // The parser's own words may quote the file, which may hold a private key.
      String type = message.getDescriptorForType().getName();
      throw invalid(
          "Invalid protobuf file: '%s' is not a %s in text format: %s",
          name, type, type.equals("SslConfig") ? "see line " + e.getLine() : e.getMessage());
    }
  }

  static String text(Path file) {
    byte[] bytes = FileErrors.readHead(file, MAX_BYTES + 1);
    require(bytes.length <= MAX_BYTES, "%s is larger than the limit of %d bytes.", file, MAX_BYTES);
    String text = new String(bytes, UTF_8);
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }
}
