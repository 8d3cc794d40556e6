package dev.millrace.simd;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;

/**
 * Gets a vector loop compiled before real data meets it.
 *
 * <p>Until C2 has compiled it, Vector API code is far slower than plain Java, and compiling costs
 * more than a small job does in all. So plain loops do the first work. After that each loop in use
 * is rehearsed on tiny operands, which holds up one call for a moment, and takes over once it is
 * quick. Both forms give the same bits, so timing never shows in a result.
 */
public abstract class WarmUp {
  private static final Queue<WarmUp> USED = new ConcurrentLinkedQueue<>();

  /** Work is counted in roughly the nanoseconds that it takes a plain loop. */
  private static final long WORK_BEFORE_REHEARSALS = 150_000_000;

  private static final long WORK_OF_A_CALL = 20;

  /** The longest that one loop holds up a call, and the least time between two such waits. */
  private static final long LONGEST_REHEARSAL_NANOS = 300_000_000;

  /** After about this many calls C2 has been asked, and needs the core more than more calls. */
  private static final int CALLS_TO_ASK = 1280;

  private static final long NANOS_BETWEEN_RESTS = 200_000;
  private static final long REST_NANOS = 2_000_000;

  /** A loop that is still slow after this much rehearsal is as quick as it will get. */
  private static final long PATIENCE_NANOS = 4_000_000_000L;

  /** A rehearsed call takes a fraction of this once compiled, and several times this before. */
  private static final long QUICK_CALL_NANOS = 400;

  private static final int CALLS_PER_TIMING = 8;

  /** Updated without a lock: a lost update only delays the first rehearsal. */
  private static long plainWork;

  private final AtomicBoolean rehearsing = new AtomicBoolean();
  private volatile boolean hot;
  private volatile boolean used;
  private volatile long lastRehearsal = System.nanoTime() - LONGEST_REHEARSAL_NANOS;
  private long rehearsedNanos;
  private int rehearsedCalls;

  WarmUp() {}

  /** Waits until every loop that has been used so far runs at full speed. */
  public static void finish() {
    for (WarmUp loop : USED) {
      while (!loop.hot) {
        loop.rehearse();
        LockSupport.parkNanos(REST_NANOS);
      }
    }
  }

  /**
   * Puts off rehearsals a little, because weights are being packed: that is a model's first call,
   * and all but the largest end sooner on plain loops.
   */
  static void postpone() {
    plainWork = Math.max(0, plainWork - WORK_BEFORE_REHEARSALS / 8);
  }

  /** Returns a call of the vector loop on tiny operands, for each turn of a timing. */
  abstract IntConsumer script();

  final boolean isHot() {
    return hot;
  }

  /** Tells whether the vector loop should do a call of this much work. */
  final boolean isHot(long work) {
    if (hot) {
      return true;
    }
    whileCold(work);
    return hot;
  }

  /** Makes {@link #finish} wait for this loop. */
  final void noteUse() {
    if (!used) {
      used = true;
      USED.add(this);
    }
  }

  private void whileCold(long work) {
    noteUse();
    if (isWorthRehearsing(work) && System.nanoTime() - lastRehearsal >= LONGEST_REHEARSAL_NANOS) {
      rehearse();
    }
  }

  /** Counts work done on plain loops, and tells whether the process has had enough of it. */
  static boolean isWorthRehearsing(long work) {
    if (plainWork >= WORK_BEFORE_REHEARSALS) {
      return true;
    }
    plainWork += work + WORK_OF_A_CALL;
    return false;
  }

  /** Waits for the compiler, which drops a request when calls stop, and favours recent ones. */
  private void rehearse() {
    if (!rehearsing.compareAndSet(false, true)) {
      return;
    }
    try {
      VectorModule.load();
      IntConsumer script = script();
      long start = System.nanoTime();
      long now = start;
      long nextRest = 0;
      while (!hot && now - start < LONGEST_REHEARSAL_NANOS) {
        if (rehearsedCalls >= CALLS_TO_ASK && rehearsedNanos > nextRest) {
          LockSupport.parkNanos(REST_NANOS);
          nextRest = rehearsedNanos + NANOS_BETWEEN_RESTS;
        }
        long before = System.nanoTime();
        for (int i = 0; i < CALLS_PER_TIMING; i++) {
          script.accept(i);
        }
        now = System.nanoTime();
        rehearsedNanos += now - before;
        rehearsedCalls += CALLS_PER_TIMING;
        hot = now - before < CALLS_PER_TIMING * QUICK_CALL_NANOS || rehearsedNanos > PATIENCE_NANOS;
      }
      lastRehearsal = now;
    } finally {
      rehearsing.set(false);
    }
  }
}
