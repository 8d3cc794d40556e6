package dev.millrace.host;

import com.google.errorprone.annotations.FormatMethod;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import org.jspecify.annotations.Nullable;

/** Refuses bad input with INVALID_ARGUMENT. */
public final class Arguments {
  private Arguments() {}

  /** Throws unless {@code condition} holds. In a per-element loop, use {@link #invalid}. */
  @FormatMethod
  public static void require(boolean condition, String format, @Nullable Object... arguments) {
    if (!condition) {
      throw invalid(format, arguments);
    }
  }

  /** Returns the exception to throw. */
  @FormatMethod
  public static MillraceException invalid(String format, @Nullable Object... arguments) {
    return StatusCode.INVALID_ARGUMENT.error(format, arguments);
  }
}
