package dev.millrace.accelerator.lowering;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/**
 * A program. Shapes are arguments of its kernels, so a device compiles it once.
 *
 * @param definitions lines for the preprocessor, which choose a variant of the code
 */
public record Source(String name, String definitions, String code) {
  private static final String COMMON = read(Source.class, "common.h");

  /** Joins files of this package: any headers, and then the one with the kernels. */
  static Source of(String... files) {
    var code = new StringBuilder();
    for (String file : files) {
      code.append(read(Source.class, file));
    }
    return new Source(files[files.length - 1], "", code.toString());
  }

  /** Returns the text of a resource in the package of a class. */
  public static String read(Class<?> owner, String file) {
    try (InputStream in = Objects.requireNonNull(owner.getResourceAsStream(file))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the variant in which a macro has this value. */
  Source define(String macro, Object value) {
    return new Source(name, definitions + "#define " + macro + " " + value + "\n", code);
  }

  /** Returns all that a compiler needs, for work-groups of {@code side * side} items. */
  public String text(String dialect, int side) {
    return define("SIDE", side).definitions + dialect + COMMON + code;
  }
}
