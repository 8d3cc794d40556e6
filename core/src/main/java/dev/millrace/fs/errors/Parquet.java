package dev.millrace.fs.errors;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.types.MillraceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Recognizes Parquet where another format is expected, so that it is not taken for damage. */
public final class Parquet {
  private Parquet() {}

  /** A text may start with the same four letters, but no control character follows them there. */
  static boolean matches(String name, String head) {
    return head.startsWith("PAR1")
        && (isName(name)
            || (head.length() > 4
                && Character.isISOControl(head.charAt(4))
                && !Character.isWhitespace(head.charAt(4))));
  }

  private static boolean isName(String name) {
    return name.toLowerCase(Locale.ROOT).endsWith(".parquet");
  }

  /** Throws if a file that starts with these bytes, five or more of them, is Parquet. */
  public static void refuse(Path file, byte[] head) {
    if (matches(file.toString(), new String(head, ISO_8859_1))) {
      throw refusal(file);
    }
  }

  /** Throws if a path is a Parquet file, or a folder of them as Spark writes it. */
  public static void refuse(Path path) {
    if (Files.isRegularFile(path)
        ? FileKind.of(path) == FileKind.PARQUET
        : isName(path.toString()) && Files.isDirectory(path)) {
      throw refusal(path);
    }
  }

  static MillraceException refusal(Path file) {
    return invalid(
        "%s is a Parquet file, which only `millrace run --inputs` reads: by the extension .parquet, or with --input-format parquet. For other uses, convert it to CSV.",
        file);
  }
}
