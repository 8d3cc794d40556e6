package dev.millrace.cluster.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Context;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Steps and checks that the client's tests share. Ops go to the current context. */
final class Scenarios {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private Scenarios() {}

  /** Checks that some ops fail, whether the executor reports that at once or when synchronised. */
  static void assertFails(StatusCode code, String mention, Runnable ops) {
    Context context = Context.current();
    assertThatThrownBy(
            () -> {
              try {
                ops.run();
              } finally {
                context.executor().await();
              }
            })
        .hasMessageContaining(mention)
        .isInstanceOfSatisfying(
            MillraceException.class, e -> assertThat(e.code()).as(e.getMessage()).isEqualTo(code));
    context.executor().clearError();
  }

  /** Waits for something that another thread or process is about to do. */
  static void eventually(String what, BooleanSupplier condition) {
    Instant limit = Instant.now().plus(PATIENCE);
    while (!condition.getAsBoolean()) {
      assertThat(Instant.now()).as(what).isBefore(limit);
      LockSupport.parkNanos(5_000_000);
    }
  }

  /** Starts work in a context on another thread. */
  static <T> CompletableFuture<T> inBackground(Context context, Supplier<T> work) {
    return CompletableFuture.supplyAsync(() -> context.run(work), Thread::startVirtualThread);
  }

  /** Returns a new tensor that was computed on a worker. */
  static Tensor on(int task, float value) {
    return LocalWorkers.task(task).run(() -> Raw.identity(Tf.tensor(value)));
  }

  static Variable variableOn(int task, float value) {
    return LocalWorkers.task(task).run(() -> Tf.variable(Tf.tensor(value)));
  }

  /** Returns the handle of a scalar variable that clients share by its name. */
  static Tensor shared(int task, String name) {
    return LocalWorkers.task(task)
        .run(() -> Raw.varHandleOp(DType.FLOAT32, Shape.of(), o -> o.sharedName(name)));
  }

  @CanIgnoreReturnValue
  static Tensor assignShared(int task, String name, float value) {
    Tensor handle = shared(task, name);
    Raw.assignVariableOp(handle, Tf.tensor(value));
    Context.current().synchronize();
    return handle;
  }

  @CanIgnoreReturnValue
  static float read(Tensor handle) {
    return Raw.readVariableOp(handle, DType.FLOAT32).toFloat();
  }

  static Tensor emptyQueue(int task) {
    return LocalWorkers.task(task).run(() -> Raw.fifoQueueV2(List.of(DType.FLOAT32)));
  }

  /** Takes an element from a queue, and so blocks while that is empty. */
  @CanIgnoreReturnValue
  static Tensor dequeue(Tensor queue) {
    return Raw.queueDequeueV2(queue, List.of(DType.FLOAT32)).getFirst();
  }

  /** Returns one member's result of a sum over a group. */
  static Tensor allReduce(Tensor value, int size, int key) {
    return Raw.collectiveReduceV2(
        value, Tf.tensor(size), Tf.tensor(key), Tf.tensor(key), List.of(), "Add", "Id");
  }
}
