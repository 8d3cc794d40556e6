package dev.millrace.cluster.data.dispatcher;

import java.time.Duration;

/**
 * The time for which the dispatcher has been able to hear from others. It stands still while the
 * dispatcher does, so that its own pause is not taken for their silence.
 */
final class Uptime {
  /** A moment that is longer ago than any timeout. */
  static final long LONG_AGO = Long.MIN_VALUE / 2;

  private static final long LONGEST_STEP = Duration.ofSeconds(1).toNanos();

  private long lastTick = System.nanoTime();
  private volatile long now;

  /** Called several times a second. */
  synchronized void tick() {
    long tick = System.nanoTime();
    advance(Math.min(tick - lastTick, LONGEST_STEP));
    lastTick = tick;
  }

  synchronized void advance(long nanos) {
    now += nanos;
  }

  /** Returns the present moment. The first is 0. */
  long now() {
    return now;
  }

  boolean hasPassed(Duration time, long since) {
    return since == LONG_AGO || Duration.ofNanos(now - since).compareTo(time) > 0;
  }
}
