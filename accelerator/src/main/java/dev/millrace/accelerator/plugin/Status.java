package dev.millrace.accelerator.plugin;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.lang.foreign.Arena;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A {@code TF_Status}: how failures cross between C and Java, in both directions. */
final class Status implements AutoCloseable {
  private static final long NEW = HostLibrary.function("TF_NewStatus");
  private static final long DELETE = HostLibrary.function("TF_DeleteStatus");
  private static final long SET = HostLibrary.function("TF_SetStatus");
  private static final long CODE = HostLibrary.function("TF_GetCode");
  private static final long MESSAGE = HostLibrary.function("TF_Message");

  private final long address = Native.call(NEW);

  Status() {
    if (address == 0) {
      throw StatusCode.RESOURCE_EXHAUSTED.error("The process is out of native memory.");
    }
  }

  /** Calls a function whose last argument is a status, and throws the failure that it sets. */
  @CanIgnoreReturnValue
  static long call(String place, long function, long... arguments) {
    try (var status = new Status()) {
      long result = status.passTo(function, arguments);
      MillraceException failure = status.failure();
      if (failure != null) {
        throw failure.at(place);
      }
      return result;
    }
  }

  /** Calls a function with this as its last argument. */
  @CanIgnoreReturnValue
  long passTo(long function, long... arguments) {
    long[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = address;
    return Native.call(function, all);
  }

  @Nullable MillraceException failure() {
    return failure(address);
  }

  /** Returns the failure that a plugin's status holds, or null if it is OK. */
  static @Nullable MillraceException failure(long status) {
    int number = status == 0 ? StatusCode.INTERNAL.number() : (int) Native.call(CODE, status);
    if (number == 0) {
      return null;
    }
    String message = status == 0 ? "" : Native.string(Native.call(MESSAGE, status));
    return Arrays.stream(StatusCode.values())
        .filter(code -> code.number() == number)
        .findFirst()
        .orElse(StatusCode.UNKNOWN)
        .error("%s", message.isEmpty() ? "The plugin failed, and gave no reason." : message);
  }

  static void set(long status, MillraceException failure) {
    try (var arena = Arena.ofConfined()) {
      long message = arena.allocateFrom(failure.getMessage()).address();
      Native.call(SET, status, failure.code().number(), message);
    }
  }

  static void clear(long status) {
    Native.call(SET, status, 0, 0);
  }

  @Override
  public void close() {
    Native.call(DELETE, address);
  }
}
