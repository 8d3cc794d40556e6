package dev.millrace.serving;

import dev.millrace.Tensor;
import dev.millrace.eager.OpScope;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a bounded number of batches at a time. A call that finds a place free starts at once. Others
 * wait in their signature's queue, and the queues take turns, so a busy model starves no other.
 */
final class Scheduler {
  /** So many calls for each place may always wait, however slow the model is. */
  private static final int ALWAYS_WAITING = 2;

  /** A queue counts as overloaded for this long after it has refused a call. */
  private static final long OVERLOAD_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final int OVERLOAD_WAIT_DIVISOR = 10;

  private static final Executor CALLBACKS = Thread::startVirtualThread;

  private final int concurrency;
  private final QueueLimits limits;
  private final ExecutorService workers =
      Executors.newCachedThreadPool(daemons("millrace-serving-"));
  private final ScheduledThreadPoolExecutor deadlines =
      new ScheduledThreadPoolExecutor(1, daemons("millrace-deadlines-"));

  /** The queues that are not empty, in the order of their turns. */
  private final SequencedSet<CallQueue> turns = new LinkedHashSet<>();

  private final Set<Batch> running = new HashSet<>();
  private long waitingBytes;
  private volatile boolean isClosed;

  Scheduler(QueueLimits limits) {
    this.concurrency = limits.concurrency();
    this.limits = limits;
    deadlines.setRemoveOnCancelPolicy(true);
  }

  static ThreadFactory daemons(String prefix) {
    return Thread.ofPlatform()
        .daemon()
        .name(prefix, 1)
        .inheritInheritableThreadLocals(false)
        .factory();
  }

  /** Makes a call and waits for its answer. */
  Map<String, Tensor> run(Call call) {
    if (ranAtOnce(call)) {
      return answerOf(call);
    }
    OpScope scope = OpScope.entered();
    if (scope == null) {
      return await(call);
    }
    var outer = scope.cancellation();
    try (var _ = outer.onCancel(() -> abandon(call, outer.reason().orElseThrow()))) {
      outer.throwIfCancelled();
      return await(call);
    }
  }

  private Map<String, Tensor> await(Call call) {
    Batch batch = admit(call);
    // The caller's own thread saves two hand-overs. But a virtual thread would hold its carrier,
    // and
    // a caller with a time-out must be free to leave in the middle of a long op.
    if (batch != null && call.timeout == null && !Thread.currentThread().isVirtual()) {
      batch.run();
      batch = finish(batch);
    }
    handOver(batch);
    return answerOf(call);
  }

  private Map<String, Tensor> answerOf(Call call) {
    try {
      return call.answer.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      MillraceException cancelled = StatusCode.CANCELLED.error(e, "The caller was interrupted.");
      abandon(call, cancelled);
      throw cancelled;
    } catch (ExecutionException e) {
      throw switch (e.getCause()) {
        case RuntimeException failure -> failure;
        case Error error -> throw error;
        case null, default -> new IllegalStateException(e);
      };
    }
  }

  /** Runs a call here and now if waiting for a place would cost more than the call itself. */
  private boolean ranAtOnce(Call call) {
    boolean runs =
        !limits.isStrict()
            && !isClosed
            && call.queue.runner.isInstant(call)
            && (call.timeout == null || call.timeout.isPositive())
            && !OpScope.currentCancellation().isCancelled();
    if (runs) {
      new Batch(call.queue, List.of(call)).run();
    }
    return runs;
  }

  /** Starts a call. The user's callbacks run on no thread that a batch is waiting for. */
  <T> CompletableFuture<T> start(Call call, Function<Map<String, Tensor>, T> view) {
    if (ranAtOnce(call)) {
      return CompletableFuture.completedFuture(view.apply(answerOf(call)));
    }
    Batch batch = admit(call);
    var result = new CompletableFuture<T>();
    var _ =
        call.answer.whenCompleteAsync(
            (outputs, failure) -> {
              var _ =
                  failure == null
                      ? result.complete(view.apply(outputs))
                      : result.completeExceptionally(failure);
            },
            CALLBACKS);
    var _ =
        result.whenComplete((_, _) -> {
          if (!call.hasEnded()) {
            abandon(call, StatusCode.CANCELLED.error("The call was cancelled."));
          }
        });
    handOver(batch);
    return result;
  }

  /** Queues a call, or else returns its batch, which has a place and must be run. */
  private @Nullable Batch admit(Call call) {
    try {
      Duration timeout = call.timeout;
      if (timeout != null && !timeout.isPositive()) {
        throw expired(call, timeout);
      }
      synchronized (this) {
        requireOpen();
        Batch batch = place(call);
        if (timeout != null) {
          call.setTimer(
              deadlines.schedule(
                  () -> abandon(call, expired(call, timeout)),
                  TimeUnit.NANOSECONDS.convert(timeout),
                  TimeUnit.NANOSECONDS));
        }
        return batch;
      }
    } catch (MillraceException e) {
      call.fail(e);
      throw e;
    }
  }

  private static MillraceException expired(Call call, Duration timeout) {
    return StatusCode.DEADLINE_EXCEEDED.error(
        "The call to %s did not end within %d ms.",
        call.queue, TimeUnit.MILLISECONDS.convert(timeout));
  }

  private @Nullable Batch place(Call call) {
    if (running.size() < concurrency) {
      var batch = new Batch(call.queue, List.of(call));
      running.add(batch);
      return batch;
    }
    requireRoom(call.queue, call.heapBytes());
    call.queue.add(call);
    waitingBytes += call.heapBytes();
    turns.add(call.queue);
    return null;
  }

  void checkCapacity(CallQueue queue) {
    try {
      synchronized (this) {
        requireOpen();
        if (running.size() == concurrency) {
          requireRoom(queue, 0);
        }
      }
    } catch (MillraceException e) {
      queue.meters.called(e.code().name(), 0);
      throw e;
    }
  }

  private void requireRoom(CallQueue queue, long bytes) {
    long now = System.nanoTime();
    long maxWait =
        limits.waitNanos() / (now - queue.refusedAt < OVERLOAD_NANOS ? OVERLOAD_WAIT_DIVISOR : 1);
    double wait = queue.length() * queue.runner.cost.nanos() / concurrency;
    String excess;
    if (queue.length() >= limits.calls()) {
      excess = "which is the limit";
    } else if (queue.length() > 0 && bytes > limits.bytes() - waitingBytes) {
      excess = "and the inputs of all waiting calls take " + waitingBytes + " bytes";
    } else if (queue.length() >= (long) ALWAYS_WAITING * concurrency && wait > maxWait) {
      excess = "which will take " + Math.round(wait / 1e6) + " ms";
    } else {
      return;
    }
    queue.refusedAt = now;
    throw StatusCode.RESOURCE_EXHAUSTED.error(
        "Overloaded: %d calls wait for %s, %s. Try again later.", queue.length(), queue, excess);
  }

  synchronized void requireOpen() {
    if (isClosed) {
      throw StatusCode.UNAVAILABLE.error("The model repository is closed.");
    }
  }

  private void handOver(@Nullable Batch batch) {
    for (Batch next = batch; next != null; next = finish(next)) {
      Batch first = next;
      try {
        workers.execute(new Worker(first));
        return;
      } catch (OutOfMemoryError e) {
        var failure =
            StatusCode.RESOURCE_EXHAUSTED.error(e, "No thread could be started for the call.");
        first.calls.forEach(call -> call.fail(failure));
      }
    }
  }

  /** Runs batches until none waits. It forgets each, since this may go on for many versions. */
  private final class Worker implements Runnable {
    private @Nullable Batch batch;

    Worker(Batch first) {
      batch = first;
    }

    @Override
    public void run() {
      while (batch != null) {
        batch.run();
        batch = finish(batch);
      }
    }
  }

  /** Gives a batch's place to the next one, and returns that. */
  private synchronized @Nullable Batch finish(Batch done) {
    running.remove(done);
    if (turns.isEmpty()) {
      if (isClosed) {
        notifyAll();
      }
      return null;
    }
    CallQueue queue = turns.removeFirst();
    Batch next = queue.takeBatch();
    for (Call call : next.calls) {
      waitingBytes -= call.heapBytes();
    }
    if (queue.length() > 0) {
      turns.add(queue);
    }
    running.add(next);
    return next;
  }

  private void abandon(Call call, MillraceException why) {
    synchronized (this) {
      if (call.batch == null && call.queue.remove(call)) {
        waitingBytes -= call.heapBytes();
        if (call.queue.length() == 0) {
          turns.remove(call.queue);
        }
      }
    }
    call.fail(why);
  }

  void close() {
    List<Call> left = new ArrayList<>();
    synchronized (this) {
      isClosed = true;
      try {
        while (!running.isEmpty()) {
          wait();
        }
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        turns.forEach(queue -> left.addAll(queue.waiting()));
        running.forEach(batch -> left.addAll(batch.calls));
      }
    }
    left.forEach(
        call -> abandon(call, StatusCode.CANCELLED.error("The model repository was closed.")));
    deadlines.shutdownNow();
    workers.shutdown();
  }
}
