package dev.millrace.simd;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Splits loops over at most a fixed number of threads, the caller's included. The caller takes any
 * part that no helper has claimed, so a loop finishes even when every helper is busy. Helpers end
 * when idle, so nothing needs closing.
 */
public final class Workers {
  /** Runs everything on the calling thread. */
  public static final Workers CALLER_ONLY = new Workers(1);

  private static final long MIN_PART_COST = 50_000;

  /** While the last part runs, the other threads are idle; so no part should cost more. */
  static final long MAX_PART_COST = 2_000_000;

  private static final int MAX_PARTS = 0x7fff;

  /** A model's next loop usually comes sooner than a parked thread could be woken. */
  private static final long SPIN_NANOS = 600_000;

  /** After this a waiting thread offers its core, in case there are more threads than cores. */
  private static final long GREEDY_NANOS = 10_000;

  private static final long IDLE_NANOS = 2_000_000_000;

  /** A part of a loop. */
  @FunctionalInterface
  public interface RangeTask {
    void run(int from, int to);
  }

  private final Helper[] helpers;

  public Workers(int threads) {
    helpers = new Helper[Math.max(0, threads - 1)];
    for (int i = 0; i < helpers.length; i++) {
      helpers[i] = new Helper("millrace-compute-" + (i + 1));
    }
  }

  public int threads() {
    return helpers.length + 1;
  }

  /**
   * Runs {@code task} on disjoint ranges that cover {@code [0, count)}.
   *
   * @param costPerItem roughly the scalar operations for one item; cheap loops are not split
   */
  public void forRanges(int count, long costPerItem, RangeTask task) {
    double cost = (double) count * costPerItem;
    double most =
        Math.min(Math.min(count, MAX_PARTS), Math.max(4 * threads(), cost / MAX_PART_COST));
    int parts = (int) Math.min(most, cost / MIN_PART_COST);
    if (helpers.length == 0 || parts < 2) {
      task.run(0, count);
      return;
    }
    var loop =
        new Loop(
            task, count, parts < threads() || parts == count ? parts : parts - parts % threads());
    int wanted = loop.parts - 1;
    for (int i = 0; i < helpers.length && wanted > 0; i++) {
      wanted -= helpers[i].offer(loop) ? 1 : 0;
    }
    loop.work(/* fromFront= */ true);
    loop.await();
  }

  /** Waits a moment, and tells whether it is still worth waiting awake. */
  private static boolean spin(long since) {
    long waited = System.nanoTime() - since;
    if (waited < GREEDY_NANOS) {
      Thread.onSpinWait();
    } else {
      yieldCore();
    }
    return waited < SPIN_NANOS;
  }

  @SuppressWarnings("ThreadPriorityCheck") // Only a courtesy: nothing depends on the scheduler.
  private static void yieldCore() {
    Thread.yield();
  }

  /**
   * The caller takes parts from the front and helpers from the back, so that in a chain of loops
   * each tends to read what its own cache holds.
   */
  private static final class Loop {
    private final Thread caller = Thread.currentThread();
    private final RangeTask task;
    private final int count;
    private final int parts;

    /** Parts claimed from the front in the low half, and from the back in the high half. */
    private final AtomicInteger claimed = new AtomicInteger();

    private final AtomicInteger unfinished;
    private volatile boolean callerParks;
    private volatile @Nullable Throwable failure;

    Loop(RangeTask task, int count, int parts) {
      this.task = task;
      this.count = count;
      this.parts = parts;
      unfinished = new AtomicInteger(parts);
    }

    void work(boolean fromFront) {
      for (int part; (part = claim(fromFront)) >= 0; ) {
        try {
          task.run((int) ((long) count * part / parts), (int) (count * (part + 1L) / parts));
        } catch (RuntimeException | Error e) {
          failure = e;
        }
        if (unfinished.decrementAndGet() == 0 && callerParks) {
          LockSupport.unpark(caller);
        }
      }
    }

    private int claim(boolean fromFront) {
      while (true) {
        int state = claimed.get();
        int front = state & 0xffff;
        int back = state >>> 16;
        if (front + back == parts) {
          return -1;
        }
        if (claimed.compareAndSet(state, state + (fromFront ? 1 : 1 << 16))) {
          return fromFront ? front : parts - 1 - back;
        }
      }
    }

    void await() {
      boolean interrupted = false;
      for (long since = System.nanoTime(); unfinished.get() > 0; ) {
        if (callerParks) {
          LockSupport.park(this);
          interrupted |= Thread.interrupted();
        } else if (!spin(since)) {
          callerParks = true;
        }
      }
      if (interrupted) {
        caller.interrupt();
      }
      switch (failure) {
        case RuntimeException e -> throw e;
        case Error e -> throw e;
        case null, default -> {}
      }
    }
  }

  /** A thread that is started by the first offer, and ends when none has come for a while. */
  private static final class Helper implements Runnable {
    private enum State {
      STOPPED,
      WAITING
    }

    private final String name;

    /** A state, or the newest loop on offer; one that it replaces is left to its caller. */
    private final AtomicReference<Object> mailbox = new AtomicReference<>(State.STOPPED);

    private volatile @Nullable Thread parked;

    Helper(String name) {
      this.name = name;
    }

    boolean offer(Loop loop) {
      Object seen = mailbox.get();
      if (!mailbox.compareAndSet(seen, loop)) {
        return false;
      }
      if (seen == State.STOPPED) {
        Thread.ofPlatform().daemon().name(name).inheritInheritableThreadLocals(false).start(this);
      } else {
        LockSupport.unpark(parked);
      }
      return true;
    }

    @Override
    public void run() {
      long since = System.nanoTime();
      while (true) {
        if (mailbox.get() instanceof Loop) {
          ((Loop) mailbox.getAndSet(State.WAITING)).work(/* fromFront= */ false);
          since = System.nanoTime();
        } else if (!spin(since)) {
          parked = Thread.currentThread();
          if (mailbox.get() == State.WAITING) {
            LockSupport.parkNanos(this, IDLE_NANOS);
          }
          parked = null;
          if (System.nanoTime() - since >= IDLE_NANOS
              && mailbox.compareAndSet(State.WAITING, State.STOPPED)) {
            return;
          }
        }
      }
    }
  }
}
