package dev.millrace.cluster.data;

import dev.millrace.host.Waiting;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The pauses between the attempts at one thing: short at first, and never above a limit. */
public final class Retries {
  private final long longestMillis;
  private long millis = 10;

  public Retries(long longestMillis) {
    this.longestMillis = longestMillis;
  }

  /** Tells whether a call failed because of its connection, or because its server is stopping. */
  public static boolean isOutage(MillraceException failure) {
    return switch (failure.code()) {
      case UNAVAILABLE, CANCELLED -> true;
      case UNKNOWN, INTERNAL -> failure.getCause() != null; // A server's answer has no cause.
      default -> false;
    };
  }

  /** Waits, unless the scope is cancelled or the thread interrupted: then it throws at once. */
  public void pause(Cancellation scope) {
    sleep(millis, scope);
    millis = Math.min(2 * millis, longestMillis);
  }

  /** Like {@link #pause}, for a given time. */
  public static void sleep(long millis, Cancellation scope) {
    scope.throwIfCancelled();
    Waiting.await(
        new CompletableFuture<Boolean>().completeOnTimeout(true, millis, TimeUnit.MILLISECONDS),
        scope);
  }
}
