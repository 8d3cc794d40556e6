package dev.millrace.cpu.convolution;

import static dev.millrace.cpu.product.VectorFloats.L;
import static dev.millrace.cpu.product.VectorFloats.S;
import static jdk.incubator.vector.VectorOperators.MAX;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.product.Tiling;
import java.util.function.IntConsumer;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/** The largest magnitude in each of many short rows. */
final class Magnitudes extends TimedCalls {
  static final Magnitudes LOOP = new Magnitudes();

  /**
   * Sets one value of y for each of some rows {@code dx} apart: the largest {@code |x * scales|} of
   * the row's {@code count}, which fill at least a vector. A NaN counts as infinity.
   */
  static void run(
      float[] x, int xo, int dx, float[] scales, int count, float[] y, int yo, int rows) {
    if (LOOP.usesVectors((long) rows * count)) {
      Vectors.run(x, xo, dx, scales, count, y, yo, rows);
    } else {
      runPlain(x, xo, dx, scales, count, y, yo, rows);
    }
  }

  static void runPlain(
      float[] x, int xo, int dx, float[] scales, int count, float[] y, int yo, int rows) {
    for (int row = 0; row < rows; row++, xo += dx) {
      int bits = 0;
      for (int i = 0; i < count; i++) {
        bits = Math.max(bits, Float.floatToRawIntBits(x[xo + i] * scales[i]) & Integer.MAX_VALUE);
      }
      y[yo + row] = magnitude(bits);
    }
  }

  /** Without their signs, floats are in the order of their bits, and NaN is above infinity. */
  private static float magnitude(int bits) {
    return Float.intBitsToFloat(Math.min(bits, 0x7f800000));
  }

  @Override
  protected IntConsumer script() {
    float[] x = new float[16 * Tiling.LANES];
    float[] y = x.clone();
    return turn -> Vectors.run(x, 0, Tiling.LANES, x, 2 * turn * Tiling.LANES, y, 0, 4 + turn % 2);
  }

  static final class Vectors {
    private static final VectorSpecies<Integer> INTS = S.withLanes(int.class);

    static void run(
        float[] x, int xo, int dx, float[] scales, int count, float[] y, int yo, int rows) {
      if (count == 0) {
        return;
      }
      // Four rows share the cost of starting the inner loop; those past the last repeat it.
      for (int row = 0; row < rows; row += 4) {
        int second = Math.min(row + 1, rows - 1);
        int third = Math.min(row + 2, rows - 1);
        int fourth = Math.min(row + 3, rows - 1);
        IntVector bits0 = IntVector.zero(INTS);
        IntVector bits1 = bits0;
        IntVector bits2 = bits0;
        IntVector bits3 = bits0;
        for (int next = 0; next < count; next += L) {
          int i = Math.min(next, count - L);
          FloatVector scale = FloatVector.fromArray(S, scales, i);
          FloatVector x0 = FloatVector.fromArray(S, x, xo + row * dx + i);
          FloatVector x1 = FloatVector.fromArray(S, x, xo + second * dx + i);
          FloatVector x2 = FloatVector.fromArray(S, x, xo + third * dx + i);
          FloatVector x3 = FloatVector.fromArray(S, x, xo + fourth * dx + i);
          // C2 does not know the class of a value that a loop carries, so that is no receiver.
          bits0 = x0.mul(scale).abs().reinterpretAsInts().max(bits0);
          bits1 = x1.mul(scale).abs().reinterpretAsInts().max(bits1);
          bits2 = x2.mul(scale).abs().reinterpretAsInts().max(bits2);
          bits3 = x3.mul(scale).abs().reinterpretAsInts().max(bits3);
        }
        y[yo + row] = magnitude(bits0.reduceLanes(MAX));
        y[yo + second] = magnitude(bits1.reduceLanes(MAX));
        y[yo + third] = magnitude(bits2.reduceLanes(MAX));
        y[yo + fourth] = magnitude(bits3.reduceLanes(MAX));
      }
    }
  }
}
