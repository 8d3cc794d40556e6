package dev.millrace.host;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;

/** Waits that can be cancelled. */
public final class Waiting {
  private Waiting() {}

  /**
   * Returns a future's value, or throws its failure. Cancellation and interruption fail the future
   * itself, which tells whoever was to complete it that nobody waits any more.
   */
  @CanIgnoreReturnValue
  public static <T> T await(CompletableFuture<T> future, Cancellation cancellation) {
    if (!future.isDone()) {
      Runnable fail = () -> future.completeExceptionally(cancellation.reason().orElseThrow());
      try (var registration = cancellation.onCancel(fail)) {
        if (!registration.isAccepted()) {
          fail.run();
        }
        return future.get();
      } catch (InterruptedException e) {
        future.completeExceptionally(
            StatusCode.CANCELLED.error(e, "The waiting thread was interrupted."));
        Thread.currentThread().interrupt();
      } catch (ExecutionException e) {
        throw failure(e);
      }
    }
    try {
      return future.join();
    } catch (CompletionException e) {
      throw failure(e);
    }
  }

  /** Like {@code thenApply}, but a failure of the result also withdraws {@code source}. */
  public static <T, U> CompletableFuture<U> map(
      CompletableFuture<T> source, Function<T, U> mapping) {
    CompletableFuture<U> result = source.thenApply(mapping);
    onFailure(result, source::completeExceptionally);
    return result;
  }

  /** Calls {@code action} if the future fails. */
  public static void onFailure(CompletableFuture<?> future, Consumer<MillraceException> action) {
    var _ =
        future.whenComplete((_, thrown) -> {
          if (thrown != null) {
            action.accept(failure(thrown));
          }
        });
  }

  /** Returns what went wrong, without a future's wrapping and with a status code. */
  public static MillraceException failure(Throwable thrown) {
    Throwable cause = thrown.getCause();
    return switch (thrown) {
      case MillraceException known -> known;
      case CompletionException _, ExecutionException _ when cause != null -> failure(cause);
      case OutOfMemoryError _ ->
          StatusCode.RESOURCE_EXHAUSTED.error(
              thrown, "Out of memory (%s). Raise the limit with -Xmx.", thrown.getMessage());
      default -> StatusCode.INTERNAL.error(thrown, "%s", thrown);
    };
  }
}
