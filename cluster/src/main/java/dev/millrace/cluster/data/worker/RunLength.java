package dev.millrace.cluster.data.worker;

import java.time.Duration;
import java.util.function.LongFunction;

/**
 * Decides how many splits to ask for at a time: enough that the calls cost a few percent of the
 * work. Splits that are few or slow, such as files, are taken one by one, which spreads them best.
 */
final class RunLength {
  /** The first splits may vanish into buffers, and so say nothing of the work that they cause. */
  private static final int SINGLE_SPLITS = 32;

  private static final int WORK_PER_CALL = 25;
  private static final long LONGEST_WORK = Duration.ofSeconds(2).toNanos();

  private long taken;
  private long lastCount;
  private long callNanos;
  private long answeredAt;

  /** Makes a call for as many splits as are worth asking for. */
  <R> R ask(LongFunction<R> call) {
    long start = System.nanoTime();
    double nanosPerSplit = (start - answeredAt + 1.0) / Math.max(lastCount, 1);
    long worthwhile = (long) (Math.min(WORK_PER_CALL * callNanos, LONGEST_WORK) / nanosPerSplit);
    R answer = call.apply(taken < SINGLE_SPLITS ? 1 : Math.clamp(worthwhile, 1, 2 * taken));
    answeredAt = System.nanoTime();
    callNanos = answeredAt - start;
    return answer;
  }

  void onAnswer(long count) {
    lastCount = count;
    taken += count;
  }
}
