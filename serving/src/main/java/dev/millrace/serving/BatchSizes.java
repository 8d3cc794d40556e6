package dev.millrace.serving;

/**
 * Chooses how large one signature's batches are. A network that mostly reads its weights gains much
 * from a large batch, while one whose activations then leave the cache loses, so each size is
 * measured. Sizes are bytes of input, since a long text costs as much as many short ones. Class
 * {@code k} has the sizes from {@code 2^k} up to twice that.
 */
final class BatchSizes {
  /** A longer batch keeps all its calls waiting and needs more heap, so it must gain more. */
  private static final double SHORT_NANOS = 10e6;

  private static final long HEAP_FOR_LONG = 512 << 20;
  private static final double GAIN_IF_SHORT = 1.03;
  private static final double GAIN_IF_LONG = 1.25;

  /** The first runs of a size include compiling. */
  private static final int UNRELIABLE_RUNS = 3;

  /** One run in so many tries a larger size again, which was perhaps measured at a bad time. */
  private static final int RUNS_BETWEEN_TRIALS = 128;

  private static final int CLASSES = 48;

  private final double[] nanosPerByte = new double[CLASSES];
  private final double[] runNanos = new double[CLASSES];
  private final int[] runs = new int[CLASSES];
  private final boolean allowsLong;
  private int runsSinceTrial;
  private volatile long limit;

  /**
   * A long batch has large intermediate tensors, so it is tried only in a heap with room to spare.
   */
  BatchSizes(long heapForOneRun) {
    allowsLong = heapForOneRun >= HEAP_FOR_LONG;
  }

  /**
   * Returns the most bytes that the next batch should have; 0 until single calls have been timed.
   */
  long limit() {
    return limit;
  }

  synchronized void record(long bytes, long nanos) {
    int size = classOf(bytes);
    double before = nanosPerByte[size];
    double now = (double) Math.max(1, nanos) / Math.max(1, bytes);
    if (runs[size] < UNRELIABLE_RUNS) {
      nanosPerByte[size] = runs[size]++ == 0 ? now : Math.min(before, now);
    } else {
      // It falls quickly and rises slowly, since a pause says nothing about the size.
      nanosPerByte[size] = Math.min(1.05 * before, (before + now) / 2);
    }
    runNanos[size] = nanosPerByte[size] * bytes;
    runsSinceTrial = (runsSinceTrial + 1) % RUNS_BETWEEN_TRIALS;
    int best = best();
    if (best >= 0) {
      limit = (2L << next(best)) - 1;
    }
  }

  private static int classOf(long bytes) {
    return Math.clamp(Long.SIZE - 1L - Long.numberOfLeadingZeros(bytes), 0, CLASSES - 2);
  }

  private boolean isKnown(int size) {
    return runs[size] == UNRELIABLE_RUNS;
  }

  private int best() {
    int best = -1;
    for (int size = 0; size < CLASSES; size++) {
      double gain = runNanos[size] <= SHORT_NANOS ? GAIN_IF_SHORT : GAIN_IF_LONG;
      if (isKnown(size) && (best < 0 || gain * nanosPerByte[size] < nanosPerByte[best])) {
        best = size;
      }
    }
    return best;
  }

  private int next(int best) {
    int doublings = classOf((long) (SHORT_NANOS / runNanos[best]));
    int largest = Math.min(best + Math.max(allowsLong ? 1 : 0, doublings), CLASSES - 1);
    if (largest == best || runsSinceTrial == 0 || !isKnown(largest)) {
      return largest;
    }
    return isKnown(best + 1) ? best : best + 1;
  }
}
