package dev.millrace.host;

import static dev.millrace.host.Arguments.require;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts messages that are stored as bytes inside others, such as a variant in a tensor's content.
 * Protobuf parses each of them afresh, and so does not see how deep they nest.
 */
public final class Nesting {
  private static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();

  private Nesting() {}

  /** Decodes one level further in, or throws INVALID_ARGUMENT if that is too deep. */
  public static <T extends @Nullable Object> T deeper(Supplier<T> decode) {
    int depth = DEPTH.orElse(0);
    require(
        depth < Limits.MESSAGE_NESTING,
        "Stored values nest more than %d deep.",
        Limits.MESSAGE_NESTING);
    return ScopedValue.where(DEPTH, depth + 1).call(decode::get);
  }
}
