package dev.millrace.simd;

/** Functions of one row of floats, of any length. A result may overwrite the row. */
public final class Rows {
  private static final RowLoops LOOPS = RowLoops.BEST;

  /** The elements that are summed in single precision at a time. */
  public static final int RUN = 2048;

  private Rows() {}

  public static float sum(float[] x, int at, int length) {
    double total = 0;
    for (int done = 0; done < length; done += RUN) {
      total += LOOPS.sum(x, at + done, Math.min(RUN, length - done));
    }
    return (float) total;
  }

  /** Returns the sum of {@code (x - center)^2}. */
  public static float sumOfSquares(float[] x, int at, int length, float center) {
    double total = 0;
    for (int done = 0; done < length; done += RUN) {
      total += LOOPS.sumOfSquares(x, at + done, Math.min(RUN, length - done), center);
    }
    return (float) total;
  }

  public static float max(float[] x, int at, int length) {
    return LOOPS.extreme(x, at, length, 1);
  }

  /** Sets {@code y = exp(x - max)}, and returns its sum. */
  public static float exponentials(float[] x, float max, float[] y, int at, int length) {
    FloatOp.EXP_DIFFERENCE.apply(x, at, max, y, at, length);
    return sum(y, at, length);
  }

  public static void softmax(float[] x, float[] y, int at, int length) {
    float total = exponentials(x, max(x, at, length), y, at, length);
    LOOPS.rescale(y, at, 0, 1 / total, y, at, length);
  }
}
