package dev.millrace.cluster.data;

import com.google.errorprone.annotations.FormatMethod;
import java.lang.System.Logger.Level;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What the data service tells its operator, through the logger {@code dev.millrace.data}. */
public final class Events {
  private static final System.Logger LOGGER = System.getLogger("dev.millrace.data");

  private Events() {}

  @FormatMethod
  public static void warning(String format, @Nullable Object... arguments) {
    LOGGER.log(Level.WARNING, () -> String.format(Locale.ROOT, format, arguments));
  }

  @FormatMethod
  public static void detail(String format, @Nullable Object... arguments) {
    LOGGER.log(Level.DEBUG, () -> String.format(Locale.ROOT, format, arguments));
  }
}
