package dev.millrace.format.snapshot;

import dev.millrace.host.Waiting;
import dev.millrace.types.Cancellation;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The pauses between looks at a folder: short at first, and never long. */
final class Polling {
  private static final long LONGEST_MILLIS = 200;

  private long millis = 2;

  /** Waits, unless the scope is cancelled or the thread interrupted: then it throws at once. */
  void pause(Cancellation cancellation) {
    cancellation.throwIfCancelled();
    var timer = new CompletableFuture<Boolean>();
    Waiting.await(timer.completeOnTimeout(true, millis, TimeUnit.MILLISECONDS), cancellation);
    millis = Math.min(2 * millis, LONGEST_MILLIS);
  }
}
