package dev.millrace.cpu.loops;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.jit.VectorSupport;
import java.util.function.IntConsumer;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** Transposes floats in registers, eight rows of eight at a time. */
public final class Transposition extends TimedCalls {
  private static final Transposition LOOP = new Transposition();
  private static final int SIDE = 8;

  private Transposition() {}

  /**
   * Writes {@code height} rows of {@code width} elements, which are the columns of the source.
   *
   * @return false if nothing was done, since the block is too small or the vector loop is not ready
   */
  public static boolean tryCopy(
      float[] from, int f, int fromStride, float[] to, int t, int toStride, int height, int width) {
    boolean fits = Math.min(height, width) >= SIDE && VectorSupport.floatLanes() >= SIDE;
    if (!fits || !LOOP.usesVectors((long) height * width)) {
      return false;
    }
    Vectors.run(from, f, fromStride, to, t, toStride, height, width);
    return true;
  }

  @Override
  protected IntConsumer script() {
    float[] from = new float[4 * SIDE * SIDE];
    float[] to = from.clone();
    return turn ->
        Vectors.run(
            from, 0, 2 * SIDE, to, 0, 2 * SIDE, turn == 0 ? 0 : SIDE + turn % 2, SIDE + turn);
  }

  private static final class Vectors {
    private static final VectorSpecies<Float> S = FloatVector.SPECIES_256;

    /** The lanes that interleave the low halves of two vectors, and then the high halves. */
    private static final float[] ZIP = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};

    /** Three rounds of interleaving transpose a square. The last squares overlap those before. */
    static void run(
        float[] from,
        int f,
        int fromStride,
        float[] to,
        int t,
        int toStride,
        int height,
        int width) {
      if (height == 0) {
        return;
      }
      FloatVector low = FloatVector.fromArray(S, ZIP, 0);
      FloatVector high = FloatVector.fromArray(S, ZIP, SIDE);
      for (int nextRow = 0; nextRow < height; nextRow += SIDE) {
        int row = Math.min(nextRow, height - SIDE);
        for (int nextColumn = 0; nextColumn < width; nextColumn += SIDE) {
          int column = Math.min(nextColumn, width - SIDE);
          int in = f + column * fromStride + row;
          int out = t + row * toStride + column;
          FloatVector a0 = FloatVector.fromArray(S, from, in);
          FloatVector a1 = FloatVector.fromArray(S, from, in + fromStride);
          FloatVector a2 = FloatVector.fromArray(S, from, in + 2 * fromStride);
          FloatVector a3 = FloatVector.fromArray(S, from, in + 3 * fromStride);
          FloatVector a4 = FloatVector.fromArray(S, from, in + 4 * fromStride);
          FloatVector a5 = FloatVector.fromArray(S, from, in + 5 * fromStride);
          FloatVector a6 = FloatVector.fromArray(S, from, in + 6 * fromStride);
          FloatVector a7 = FloatVector.fromArray(S, from, in + 7 * fromStride);
          FloatVector b0 = low.selectFrom(a0, a4);
          FloatVector b1 = high.selectFrom(a0, a4);
          FloatVector b2 = low.selectFrom(a1, a5);
          FloatVector b3 = high.selectFrom(a1, a5);
          FloatVector b4 = low.selectFrom(a2, a6);
          FloatVector b5 = high.selectFrom(a2, a6);
          FloatVector b6 = low.selectFrom(a3, a7);
          FloatVector b7 = high.selectFrom(a3, a7);
          FloatVector c0 = low.selectFrom(b0, b4);
          FloatVector c1 = high.selectFrom(b0, b4);
          FloatVector c2 = low.selectFrom(b1, b5);
          FloatVector c3 = high.selectFrom(b1, b5);
          FloatVector c4 = low.selectFrom(b2, b6);
          FloatVector c5 = high.selectFrom(b2, b6);
          FloatVector c6 = low.selectFrom(b3, b7);
          FloatVector c7 = high.selectFrom(b3, b7);
          FloatVector d0 = low.selectFrom(c0, c4);
          FloatVector d1 = high.selectFrom(c0, c4);
          FloatVector d2 = low.selectFrom(c1, c5);
          FloatVector d3 = high.selectFrom(c1, c5);
          FloatVector d4 = low.selectFrom(c2, c6);
          FloatVector d5 = high.selectFrom(c2, c6);
          FloatVector d6 = low.selectFrom(c3, c7);
          FloatVector d7 = high.selectFrom(c3, c7);
          d0.intoArray(to, out);
          d1.intoArray(to, out + toStride);
          d2.intoArray(to, out + 2 * toStride);
          d3.intoArray(to, out + 3 * toStride);
          d4.intoArray(to, out + 4 * toStride);
          d5.intoArray(to, out + 5 * toStride);
          d6.intoArray(to, out + 6 * toStride);
          d7.intoArray(to, out + 7 * toStride);
        }
      }
    }
  }
}
