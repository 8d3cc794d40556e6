package dev.millrace.simd;

import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Splits loops over at most a fixed number of threads, the caller's included. The caller takes any
 * part that no helper has claimed, so a loop finishes even when every helper is busy. Helpers end
 * when idle, so nothing needs closing.
 */
public final class Workers {
  /** Runs everything on the calling thread. */
  public static final Workers CALLER_ONLY = new Workers(1);

  private static final long MIN_PART_COST = 50_000;

  /** A part of a loop. */
  @FunctionalInterface
  public interface RangeTask {
    void run(int from, int to);
  }

  private final int threads;
  private final ThreadPoolExecutor helpers;

  public Workers(int threads) {
    this.threads = threads;
    this.helpers =
        new ThreadPoolExecutor(
            0,
            Math.max(1, threads - 1),
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().daemon().name("millrace-compute-", 1).factory(),
            new ThreadPoolExecutor.DiscardPolicy());
  }

  public int threads() {
    return threads;
  }

  /**
   * Runs {@code task} on disjoint ranges that cover {@code [0, count)}.
   *
   * @param costPerItem roughly the scalar operations for one item; cheap loops are not split
   */
  public void forRanges(int count, long costPerItem, RangeTask task) {
    int parts = (int) Math.min(Math.min(count, 4L * threads), count * costPerItem / MIN_PART_COST);
    if (threads == 1 || parts < 2) {
      task.run(0, count);
      return;
    }
    var next = new AtomicInteger();
    var done = new Semaphore(0);
    var failure = new AtomicReference<Throwable>();
    Runnable work =
        () -> {
          for (int part; (part = next.getAndIncrement()) < parts; done.release()) {
            try {
              task.run((int) ((long) count * part / parts), (int) (count * (part + 1L) / parts));
            } catch (RuntimeException | Error e) {
              failure.compareAndSet(null, e);
            }
          }
        };
    for (int i = 1; i < Math.min(threads, parts); i++) {
      helpers.execute(work);
    }
    work.run();
    done.acquireUninterruptibly(parts);
    switch (failure.get()) {
      case RuntimeException e -> throw e;
      case Error e -> throw e;
      case null, default -> {}
    }
  }
}
