package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.DType;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/** A queue of floats, on which a test holds an op back until it lets it go. */
record Gate(Context context, Tensor handle) {
  static Gate in(Context context) {
    return new Gate(
        context,
        context
            .syncExecutor()
            .run(() ->
                Raw.fifoQueueV2(
                    List.of(DType.FLOAT32), o -> o.sharedName(UUID.randomUUID().toString()))));
  }

  /** Issues an op that waits for {@link #open}. */
  Tensor pass() {
    return Raw.queueDequeueV2(handle, List.of(DType.FLOAT32)).getFirst();
  }

  void open(float value) {
    context.syncExecutor().run(() -> Raw.queueEnqueueV2(handle, List.of(Tf.tensor(value))));
  }

  /** Starts work on a new thread, and returns once that thread waits. */
  static <T> Future<T> blocked(Callable<T> work) {
    var task = new FutureTask<>(work);
    Thread thread = Thread.ofPlatform().daemon().start(task);
    while (thread.getState() != Thread.State.WAITING && !task.isDone()) {
      LockSupport.parkNanos(100_000);
    }
    assertThat(task.isDone()).as("the work ended instead of waiting").isFalse();
    return task;
  }

  /** Returns a task's result, or throws what it threw. */
  static <T> T result(Future<T> task) throws Throwable {
    try {
      return task.get();
    } catch (ExecutionException e) {
      throw e.getCause();
    }
  }
}
