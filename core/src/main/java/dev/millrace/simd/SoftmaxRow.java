package dev.millrace.simd;

/** The steps of a softmax over one row of floats. The result may overwrite the row. */
public final class SoftmaxRow {
  /** Roughly the scalar operations for one element, for {@link Workers#forRanges}. */
  public static final int COST = 4;

  private static final RowLoops LOOPS = RowLoops.get();
  private static final int RUN = 2048;

  private SoftmaxRow() {}

  public static void softmax(float[] x, float[] y, int at, int length) {
    float total = exponentials(x, max(x, at, length), y, at, length);
    LOOPS.rescale(y, at, 0, 1 / total, y, at, length);
  }

  public static float max(float[] x, int at, int length) {
    return LOOPS.extreme(x, at, length, 1);
  }

  /** Sets {@code y = exp(x - max)}, and returns its sum. */
  public static float exponentials(float[] x, float max, float[] y, int at, int length) {
    FloatOp.EXP_DIFFERENCE.apply(x, at, max, y, at, length);
    return sum(y, at, length);
  }

  /** Returns the sum of a row of any length. */
  public static float sum(float[] x, int at, int length) {
    double total = 0;
    for (int done = 0; done < length; done += RUN) {
      total += LOOPS.sum(x, at + done, Math.min(RUN, length - done));
    }
    return (float) total;
  }
}
