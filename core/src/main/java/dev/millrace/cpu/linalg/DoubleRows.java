package dev.millrace.cpu.linalg;

import dev.millrace.cpu.jit.TimedCalls;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * Arithmetic on stretches of arrays, in plain Java or by {@link VectorRows} with the same bits. A
 * result must not overlap another operand.
 */
public final class DoubleRows {
  /** A multiple of every vector's length. Shorter rows take an element at a time. */
  public static final int GROUP = 8;

  private static final Calls ADD = new Calls(() -> VectorRows::tryAdd);
  private static final Calls ADD_ROWS = new Calls(() -> VectorRows::tryAddRows);
  private static final Calls DOT = new Calls(() -> VectorRows::tryDot);
  private static final Calls DIVIDE = new Calls(() -> VectorRows::tryDivide);
  private static final Calls ROTATE = new Calls(() -> VectorRows::tryRotate);
  private static final Calls WIDEN = new Calls(() -> VectorRows::tryWiden);
  private static final Calls NARROW = new Calls(() -> VectorRows::tryNarrow);

  private DoubleRows() {}

  /** {@code y += factor * x}. */
  public static void add(double[] y, int yAt, double factor, double[] x, int xAt, int count) {
    if (count >= GROUP && ADD.usesVectors(count)) {
      VectorRows.add(y, yAt, factor, x, xAt, count);
      return;
    }
    for (int i = 0; i < count; i++) {
      y[yAt + i] += factor * x[xAt + i];
    }
  }

  /** {@code y += sign * w[k] * x[k * xStep ..]}, for each of the terms in turn. */
  public static void addRows(
      double[] y,
      int yAt,
      int count,
      double sign,
      double[] w,
      int wAt,
      double[] x,
      int xAt,
      int xStep,
      int terms) {
    if (count >= GROUP && terms > 0 && ADD_ROWS.usesVectors((long) count * terms)) {
      VectorRows.addRows(y, yAt, count, sign, w, wAt, x, xAt, xStep, terms);
      return;
    }
    int i = 0;
    for (; i <= count - 4; i += 4) {
      double s0 = y[yAt + i];
      double s1 = y[yAt + i + 1];
      double s2 = y[yAt + i + 2];
      double s3 = y[yAt + i + 3];
      for (int k = 0, at = xAt + i; k < terms; k++, at += xStep) {
        double factor = sign * w[wAt + k];
        s0 += factor * x[at];
        s1 += factor * x[at + 1];
        s2 += factor * x[at + 2];
        s3 += factor * x[at + 3];
      }
      y[yAt + i] = s0;
      y[yAt + i + 1] = s1;
      y[yAt + i + 2] = s2;
      y[yAt + i + 3] = s3;
    }
    for (int k = 0; k < terms && i < count; k++) {
      add(y, yAt + i, sign * w[wAt + k], x, xAt + k * xStep + i, count - i);
    }
  }

  /** Keeps a sum for each place in a group, since a single one would wait for each addition. */
  public static double dot(double[] x, int xAt, double[] y, int yAt, int count) {
    int whole = count & -GROUP;
    double sum = 0;
    if (whole > 0) {
      sum =
          DOT.usesVectors(count)
              ? VectorRows.dot(x, xAt, y, yAt, whole)
              : dotOfGroups(x, xAt, y, yAt, whole);
    }
    for (int i = whole; i < count; i++) {
      sum += x[xAt + i] * y[yAt + i];
    }
    return sum;
  }

  private static double dotOfGroups(double[] x, int xAt, double[] y, int yAt, int count) {
    double sum = 0;
    for (int first = 0; first < GROUP; first += 4) {
      double s0 = 0;
      double s1 = 0;
      double s2 = 0;
      double s3 = 0;
      for (int i = first; i < count; i += GROUP) {
        s0 += x[xAt + i] * y[yAt + i];
        s1 += x[xAt + i + 1] * y[yAt + i + 1];
        s2 += x[xAt + i + 2] * y[yAt + i + 2];
        s3 += x[xAt + i + 3] * y[yAt + i + 3];
      }
      sum = sum + s0 + s1 + s2 + s3;
    }
    return sum;
  }

  public static void divide(double[] y, int at, int count, double divisor) {
    if (count >= GROUP && DIVIDE.usesVectors(count)) {
      VectorRows.divide(y, at, count, divisor);
      return;
    }
    for (int i = at; i < at + count; i++) {
      y[i] /= divisor;
    }
  }

  /**
   * Rotates rows {@code k} and {@code k + 1} by angle {@code k}, for each {@code k} in {@code
   * [first, last)} in turn. The rows must be whole groups long.
   */
  public static void rotate(double[][] rows, int first, int last, double[] cos, double[] sin) {
    int length = rows[first].length;
    if (length > 0 && ROTATE.usesVectors((long) length * (last - first))) {
      VectorRows.rotate(rows, first, last, cos, sin);
      return;
    }
    for (int k = first; k < last; k++) {
      rotate(rows[k], rows[k + 1], cos[k], sin[k]);
    }
  }

  /** Replaces a by {@code cos * a + sin * b}, and b by its complement. */
  public static void rotate(double[] a, double[] b, double cos, double sin) {
    for (int i = 0; i < a.length; i++) {
      double x = a[i];
      double y = b[i];
      a[i] = cos * x + sin * y;
      b[i] = cos * y - sin * x;
    }
  }

  /** Copies floats, with subnormal ones as they are. */
  public static void widen(float[] x, int xAt, double[] y, int yAt, int count) {
    if (count >= GROUP && WIDEN.usesVectors(count)) {
      VectorRows.widen(x, xAt, y, yAt, count);
      return;
    }
    for (int i = 0; i < count; i++) {
      y[yAt + i] = x[xAt + i];
    }
  }

  public static void narrow(double[] x, int xAt, float[] y, int yAt, int count) {
    if (count >= GROUP && NARROW.usesVectors(count)) {
      VectorRows.narrow(x, xAt, y, yAt, count);
      return;
    }
    for (int i = 0; i < count; i++) {
      y[yAt + i] = (float) x[xAt + i];
    }
  }

  /** Fills the rows and columns of y from the columns and rows of x, four rows of x at a time. */
  public static void transpose(
      double[] x, int xAt, int xStep, double[] y, int yAt, int yStep, int rows, int columns) {
    int j = 0;
    for (; j <= columns - 4; j += 4) {
      for (int i = 0, from = xAt + j * xStep, to = yAt + j; i < rows; i++, to += yStep) {
        y[to] = x[from + i];
        y[to + 1] = x[from + xStep + i];
        y[to + 2] = x[from + 2 * xStep + i];
        y[to + 3] = x[from + 3 * xStep + i];
      }
    }
    for (; j < columns; j++) {
      for (int i = 0; i < rows; i++) {
        y[yAt + i * yStep + j] = x[xAt + j * xStep + i];
      }
    }
  }

  /** Loads the vector loops only once they are to be warmed up. */
  private static final class Calls extends TimedCalls {
    private final Supplier<IntConsumer> calls;

    Calls(Supplier<IntConsumer> calls) {
      this.calls = calls;
    }

    @Override
    protected IntConsumer script() {
      return calls.get();
    }
  }
}
