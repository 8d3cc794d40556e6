package dev.millrace.threads;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Splits loops over at most a fixed number of threads: the caller's, and helpers from the process's
 * one {@link HelperPool}. The caller takes any part that no helper has claimed, so a loop finishes
 * even when every helper is busy.
 */
public final class Workers implements AutoCloseable {
  /** Runs everything on the calling thread. */
  public static final Workers CALLER_ONLY = new Workers(1);

  private static final long MIN_PART_COST = 50_000;

  /** While the last part runs, the other threads are idle; so no part should cost more. */
  public static final long MAX_PART_COST = 2_000_000;

  /** A part of a loop. */
  @FunctionalInterface
  public interface RangeTask {
    void run(int from, int to);
  }

  private final int threads;

  /** Whether this is for a call that is still running. A dataset goes on using it afterwards. */
  private boolean inCall;

  /** The helpers that may still be recruited, so that nested loops keep to the limit too. */
  private final AtomicInteger spareHelpers;

  /** Creates a limit. It needs no closing. */
  public Workers(int threads) {
    this(threads, false);
  }

  private Workers(int threads, boolean inCall) {
    this.threads = Math.max(1, threads);
    this.inCall = inCall;
    spareHelpers = new AtomicInteger(this.threads - 1);
  }

  /**
   * Returns the same limit for one call. Until that is closed, helpers stay awake between loops.
   */
  public Workers forCall() {
    if (threads == 1) {
      return this;
    }
    var call = new Workers(threads, true);
    HelperPool.callStarted(call);
    return call;
  }

  @Override
  public void close() {
    if (inCall) {
      inCall = false;
      HelperPool.callEnded(this);
    }
  }

  /** While this is on, loops leave one of the machine's cores to the JIT compiler. */
  public static void leaveCoreFree(boolean on) {
    HelperPool.leavesCoreFree = on;
  }

  /**
   * Counts this thread as busy until {@link #leaveModel}. For each such thread but one, loops get
   * one helper fewer, so many callers at once do not run more threads than there are cores.
   */
  public static void enterModel() {
    HelperPool.CALLERS.increment();
  }

  public static void leaveModel() {
    HelperPool.CALLERS.decrement();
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
    double cost = (double) count * costPerItem;
    double most =
        Math.min(
            Math.min(count, SharedLoop.MAX_PARTS), Math.max(4 * threads, cost / MAX_PART_COST));
    int parts = (int) Math.min(most, cost / MIN_PART_COST);
    if (threads == 1 || parts < 2) {
      task.run(0, count);
      return;
    }
    var loop =
        new SharedLoop(
            task, count, parts < threads || parts == count ? parts : parts - parts % threads);
    int wanted = loop.parts() - 1;
    int helpers = Math.min(wanted, spareHelpers.getAndUpdate(spare -> Math.max(0, spare - wanted)));
    if (inCall) {
      HelperPool.keepAwakeFor(this);
    }
    try {
      HelperPool.offer(loop, helpers, threads - 1);
    } finally {
      // Even if a thread cannot be started, none may be left working once this method has ended.
      loop.work(/* fromFront= */ true);
      loop.await();
      spareHelpers.addAndGet(helpers);
    }
    loop.throwIfFailed();
  }
}
