package dev.millrace.s3;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Requests that run beside their caller, each on a virtual thread that ends with it. */
final class Background {
  private Background() {}

  static <T> Future<T> start(Callable<T> request) {
    var task = new FutureTask<>(request);
    Thread.ofVirtual().name("millrace-s3").start(task);
    return task;
  }

  /** Waits for the result. An interrupt ends the wait, and not the request. */
  static <T> T await(Future<T> request) {
    try {
      return request.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw StatusCode.CANCELLED.error(e, "The thread was interrupted.");
    } catch (ExecutionException e) {
      throw switch (e.getCause()) {
        case MillraceException failure -> failure;
        case Error error -> throw error;
        case null, default -> StatusCode.INTERNAL.error(e, "A request to S3 failed: %s", e);
      };
    }
  }
}
