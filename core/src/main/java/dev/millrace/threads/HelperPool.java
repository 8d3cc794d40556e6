package dev.millrace.threads;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The compute threads of the process, which all models and contexts share. There is one for each
 * processor but the caller's, or as many as the highest limit asks for. Each starts when it is
 * first needed and ends when idle, so nothing needs closing.
 *
 * <p>A call's next loop usually comes sooner than a parked thread could be woken, so helpers spin
 * between loops. They do so only while a call is running.
 */
final class HelperPool {
  private static final long SPIN_NANOS = 600_000;

  /** After this a waiting thread offers its core, in case there are more threads than cores. */
  private static final long GREEDY_NANOS = 10_000;

  /** Bridges the gap between calls that follow each other at once. It costs less than waking. */
  private static final long LINGER_NANOS = 15_000;

  private static final long IDLE_NANOS = 2_000_000_000;

  /** The running call that last showed interest in helpers, or null once that has ended. */
  private static final AtomicReference<@Nullable Workers> CALL = new AtomicReference<>();

  /** The helpers that are not parked. */
  private static final AtomicInteger AWAKE = new AtomicInteger();

  /** The threads that are inside a call of a model. A helper would only compete with them. */
  static final LongAdder CALLERS = new LongAdder();

  private static volatile Helper[] helpers = {};

  static volatile boolean leavesCoreFree;

  private HelperPool() {}

  /** Writes nothing unless a helper is awake, so calls that need none do not contend. */
  static void callStarted(Workers call) {
    if (AWAKE.get() > 0 && CALL.get() == null) {
      CALL.set(call);
    }
  }

  static void keepAwakeFor(Workers call) {
    if (CALL.get() != call) {
      CALL.set(call);
    }
  }

  static void callEnded(Workers call) {
    if (CALL.get() == call) {
      CALL.compareAndSet(call, null);
    }
  }

  /**
   * Offers a loop to at most {@code wanted} helpers that have nothing else to do.
   *
   * @param leastSize how many helpers the pool must have, however few processors there are
   */
  static void offer(SharedLoop loop, int wanted, int leastSize) {
    Helper[] all = helpers;
    if (all.length < leastSize) {
      all = grow(leastSize);
    }
    int free = all.length - (leavesCoreFree ? 1 : 0) - Math.max(0, CALLERS.intValue() - 1);
    for (int i = 0; i < free && wanted > 0; i++) {
      wanted -= all[i].offer(loop) ? 1 : 0;
    }
  }

  private static synchronized Helper[] grow(int leastSize) {
    Helper[] known = helpers;
    int size = Math.max(leastSize, Runtime.getRuntime().availableProcessors() - 1);
    Helper[] all = Arrays.copyOf(known, Math.max(size, known.length));
    for (int i = known.length; i < all.length; i++) {
      all[i] = new Helper("millrace-compute-" + (i + 1));
    }
    helpers = all;
    return all;
  }

  /** Waits a moment, and tells whether a wait of this length is still worth spending awake. */
  @SuppressWarnings("ThreadPriorityCheck") // Yielding is a courtesy that nothing depends on.
  static boolean spin(long waitedNanos) {
    if (waitedNanos < GREEDY_NANOS) {
      Thread.onSpinWait();
    } else {
      Thread.yield();
    }
    return waitedNanos < SPIN_NANOS;
  }

  /** Tells whether a helper that has waited so long for a loop, and for any call, stays awake. */
  static boolean staysAwake(long nanosSinceLoop, long nanosSinceCall) {
    return nanosSinceCall < LINGER_NANOS && spin(nanosSinceLoop);
  }

  private static final class Helper implements Runnable {
    private enum State {
      STOPPED,
      WAITING
    }

    private final String name;

    /** A state, or the loop that this helper has been offered and has not finished with. */
    private final AtomicReference<Object> mailbox = new AtomicReference<>(State.STOPPED);

    private volatile @Nullable Thread parked;

    Helper(String name) {
      this.name = name;
    }

    boolean offer(SharedLoop loop) {
      Object seen;
      do {
        seen = mailbox.get();
        if (seen instanceof SharedLoop other && !other.isFinished()) {
          return false;
        }
      } while (!mailbox.compareAndSet(seen, loop));
      if (seen == State.STOPPED) {
        start();
      } else {
        LockSupport.unpark(parked);
      }
      return true;
    }

    private void start() {
      try {
        Thread.ofPlatform().daemon().name(name).inheritInheritableThreadLocals(false).start(this);
      } catch (OutOfMemoryError e) {
        mailbox.set(State.STOPPED); // The next offer tries again.
        throw e;
      }
    }

    @Override
    public void run() {
      AWAKE.incrementAndGet();
      long lastLoop = System.nanoTime();
      long lastCall = lastLoop;
      while (true) {
        if (help()) {
          lastLoop = System.nanoTime();
          lastCall = lastLoop;
          continue;
        }
        long now = System.nanoTime();
        lastCall = CALL.get() == null ? lastCall : now;
        if (!staysAwake(now - lastLoop, now - lastCall)) {
          AWAKE.decrementAndGet();
          park();
          if (System.nanoTime() - lastLoop >= IDLE_NANOS
              && mailbox.compareAndSet(State.WAITING, State.STOPPED)) {
            return;
          }
          AWAKE.incrementAndGet();
        }
      }
    }

    /** A method of its own, so that a waiting helper's stack does not keep the loop's arrays. */
    private boolean help() {
      if (!(mailbox.get() instanceof SharedLoop loop)) {
        return false;
      }
      loop.work(/* fromFront= */ false);
      mailbox.compareAndSet(loop, State.WAITING);
      return true;
    }

    private void park() {
      parked = Thread.currentThread();
      if (mailbox.get() == State.WAITING) {
        Thread.interrupted(); // An interrupt would end every later wait at once.
        LockSupport.parkNanos(this, IDLE_NANOS);
      }
      parked = null;
    }
  }
}
