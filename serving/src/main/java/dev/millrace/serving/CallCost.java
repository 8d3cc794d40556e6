package dev.millrace.serving;

/** The time that one signature has lately needed for a call, to predict a queue's wait from. */
final class CallCost {
  /** The first runs include compiling. */
  private static final int UNRELIABLE_RUNS = 3;

  private static final double WEIGHT = 0.125;

  private int runs;
  private double average = Double.MAX_VALUE;

  synchronized void record(int calls, long nanos) {
    double each = (double) Math.max(1, nanos) / calls;
    if (runs < UNRELIABLE_RUNS) {
      runs++;
      average = Math.min(average, each);
    } else {
      // The cap keeps one pause from making the queue refuse calls.
      average += WEIGHT * (Math.min(each, 3 * average) - average);
    }
  }

  /** Returns 0 until it is known. */
  synchronized double nanos() {
    return runs < UNRELIABLE_RUNS ? 0 : average;
  }
}
