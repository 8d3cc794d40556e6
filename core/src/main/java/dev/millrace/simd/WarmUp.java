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
 * is rehearsed on tiny operands, between real calls, and takes over once it is quick. Both forms
 * give the same bits, so timing never shows in a result.
 */
public abstract class WarmUp {
  private static final Queue<WarmUp> USED = new ConcurrentLinkedQueue<>();

  /** Work is counted in roughly the nanoseconds that it takes a plain loop. */
  private static final long WORK_BEFORE_REHEARSALS = 100_000_000;

  private static final long WORK_OF_A_CALL = 20;
  private static final long LONGEST_REHEARSAL_NANOS = 20_000_000;
  private static final long SHORTEST_PAUSE_NANOS = 3_000_000;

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
  private volatile long lastRehearsal = System.nanoTime();
  private long rehearsedNanos;

  WarmUp() {}

  /** Waits until every loop that has been used so far runs at full speed. */
  public static void finish() {
    for (WarmUp loop : USED) {
      while (!loop.hot) {
        loop.rehearse(LONGEST_REHEARSAL_NANOS / 4);
        LockSupport.parkNanos(SHORTEST_PAUSE_NANOS);
      }
    }
  }

  /** Returns a call of the vector loop on tiny operands, for each turn of a timing. */
  abstract IntConsumer script();

  /** Tells whether the vector loop should do a call of this much work. */
  final boolean isHot(long work) {
    if (hot) {
      return true;
    }
    whileCold(work);
    return false;
  }

  private void whileCold(long work) {
    if (!used) {
      used = true;
      USED.add(this);
    }
    if (plainWork < WORK_BEFORE_REHEARSALS) {
      plainWork += work + WORK_OF_A_CALL;
    } else {
      long pause = System.nanoTime() - lastRehearsal;
      if (pause >= SHORTEST_PAUSE_NANOS) {
        rehearse(Math.min(pause / 2, LONGEST_REHEARSAL_NANOS));
      }
    }
  }

  private void rehearse(long nanos) {
    if (!rehearsing.compareAndSet(false, true)) {
      return;
    }
    try {
      IntConsumer script = script();
      long start = System.nanoTime();
      long now = start;
      while (!hot && now - start < nanos) {
        long before = now;
        for (int i = 0; i < CALLS_PER_TIMING; i++) {
          script.accept(i);
        }
        now = System.nanoTime();
        rehearsedNanos += now - before;
        hot = now - before < CALLS_PER_TIMING * QUICK_CALL_NANOS || rehearsedNanos > PATIENCE_NANOS;
      }
      lastRehearsal = now;
    } finally {
      rehearsing.set(false);
    }
  }
}
