package dev.millrace.cli;

import java.util.Arrays;
import java.util.SplittableRandom;

/** The times of any number of calls, of which a uniform random sample is kept. */
final class Latencies {
  private static final int SAMPLE_SIZE = 1 << 15;

  private final long[] sample = new long[SAMPLE_SIZE];
  private final SplittableRandom random = new SplittableRandom(0);
  private long count;

  void add(long nanos) {
    long slot = count < SAMPLE_SIZE ? count : random.nextLong(count + 1);
    if (slot < SAMPLE_SIZE) {
      sample[(int) slot] = nanos;
    }
    count++;
  }

  long count() {
    return count;
  }

  /** Returns the time that this share of the calls did not exceed. There must have been one. */
  long quantile(double share) {
    long[] sorted = Arrays.copyOf(sample, (int) Math.min(count, SAMPLE_SIZE));
    Arrays.sort(sorted);
    return sorted[Math.min(sorted.length - 1, (int) (share * sorted.length))];
  }
}
