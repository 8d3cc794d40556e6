package dev.millrace.serving;

/**
 * What the runs of one signature have taken, and so how large a batch should be and how long a
 * queue will take.
 */
final class RunTimes {
  /** A batch may take this long, or twice as long as the quickest run. */
  private static final long BATCH_NANOS = 10_000_000;

  private static final long HAND_OVER_NANOS = 50_000;

  /** The first runs include compiling. */
  private static final int UNRELIABLE_RUNS = 3;

  private final int maxRows;
  private int runs;
  private long quickestNanos = Long.MAX_VALUE;
  private volatile double nanosPerRow;
  private volatile int batchRows = 1;
  private volatile int largestBatch = 1;

  RunTimes(int maxRows) {
    this.maxRows = maxRows;
  }

  /**
   * Takes a run into account. A longer batch than the budget would gain little, keep every call in
   * it waiting, and need more heap.
   */
  synchronized void record(int rows, long nanos) {
    double perRow = (double) nanos / rows;
    // It falls quickly and rises slowly, so that one pause does not make the queue refuse calls.
    nanosPerRow = runs == 0 ? perRow : Math.min(1.1 * nanosPerRow, (nanosPerRow + perRow) / 2);
    if (runs < UNRELIABLE_RUNS) {
      runs++;
      nanosPerRow = Math.min(nanosPerRow, perRow);
    }
    quickestNanos = Math.min(quickestNanos, nanos);
    double budget = Math.max(BATCH_NANOS, 2.0 * quickestNanos);
    int fitting = Integer.highestOneBit((int) Math.max(1, budget / nanosPerRow));
    batchRows = Math.min(fitting, maxRows);
    largestBatch = Math.max(largestBatch, Integer.highestOneBit(Math.min(rows, batchRows)));
  }

  /** Returns the most rows that the next batch should have. */
  int batchRows() {
    return batchRows;
  }

  /** Returns the most rows that a batch has had, rounded down to a power of two. */
  int largestBatch() {
    return largestBatch;
  }

  /** Tells whether a run of these rows is known to take less time than waking a thread for it. */
  synchronized boolean isInstant(int rows) {
    return runs == UNRELIABLE_RUNS
        && Math.max((double) quickestNanos, rows * nanosPerRow) < HAND_OVER_NANOS;
  }

  /** Returns how long one thread would need for these rows, or 0 if that is not known yet. */
  synchronized double expectedNanos(long rows) {
    return runs < UNRELIABLE_RUNS ? 0 : rows * nanosPerRow;
  }
}
