package dev.millrace.cpu.product;

import static dev.millrace.cpu.product.VectorFloats.L;
import static dev.millrace.cpu.product.VectorFloats.S;

import dev.millrace.cpu.jit.TimedCalls;
import java.util.function.IntConsumer;
import jdk.incubator.vector.FloatVector;

/**
 * The product of a single row and a matrix. The vector form keeps its sums in registers down all
 * the rows, whereas the plain one has to go along a row to be quick, so each is written out.
 */
final class WeightedRows extends TimedCalls {
  static final WeightedRows LOOP = new WeightedRows();

  /** Adds {@code depth} rows of b, at least a vector wide and weighted by a, to one row of c. */
  static void add(
      int depth, float[] a, int ao, float[] b, int bo, int bStride, float[] c, int co, int width) {
    if (LOOP.usesVectors((long) depth * width)) {
      Vectors.add(depth, a, ao, b, bo, bStride, c, co, width);
    } else {
      addPlain(depth, a, ao, b, bo, bStride, c, co, width);
    }
  }

  /**
   * Does {@link #add} for two adjacent packed panels, each two vectors wide. One alone has too few
   * sums to keep the processor busy.
   */
  static void addPanelPair(int depth, float[] a, int ao, float[] b, int bo, float[] c, int co) {
    int width = 2 * Tiling.LANES;
    if (LOOP.usesVectors(2L * depth * width)) {
      Vectors.addGroup(depth, a, ao, b, bo, width, (depth - 1) * width, c, co, 3 * Tiling.LANES);
    } else {
      addPlain(depth, a, ao, b, bo, width, c, co, width);
      addPlain(depth, a, ao, b, bo + depth * width, width, c, co + width, width);
    }
  }

  static void addPlain(
      int depth, float[] a, int ao, float[] b, int bo, int bStride, float[] c, int co, int width) {
    for (int p = 0; p < depth; p++) {
      float weight = a[ao + p];
      int row = bo + p * bStride;
      for (int j = 0; j < width; j++) {
        c[co + j] = PlainFloats.fma(weight, b[row + j], c[co + j]);
      }
    }
  }

  @Override
  protected IntConsumer script() {
    float[] x = new float[36 * Tiling.LANES];
    float[] y = x.clone();
    // C2 unrolls by the depths that it has seen, and shallower calls leave the loop a quarter
    // slower.
    return turn -> Vectors.addGroup(turn == 0 ? 0 : 32, x, 0, x, 0, L, 0, y, 0, turn % 4 * L);
  }

  static final class Vectors {
    static void add(
        int depth,
        float[] a,
        int ao,
        float[] b,
        int bo,
        int bStride,
        float[] c,
        int co,
        int width) {
      // The first group takes the odd vectors, so that the ragged one has a neighbour in its group.
      int vectors = Math.ceilDiv(width, L);
      for (int j = 0, group = (vectors + 3) % 4 + 1; j < width; j += group * L, group = 4) {
        int last = Math.min(group * L, width - j) - L;
        addGroup(depth, a, ao, b, bo + j, bStride, 0, c, co + j, last);
      }
    }

    /** Does up to four vectors, of which the last two lie {@code gap} further on in b than in c. */
    private static void addGroup(
        int depth,
        float[] a,
        int ao,
        float[] b,
        int bo,
        int bStride,
        int gap,
        float[] c,
        int co,
        int last) {
      if (depth == 0) {
        return;
      }
      int second = Math.min(L, last);
      int third = Math.min(2 * L, last);
      FloatVector c0 = FloatVector.fromArray(S, c, co);
      FloatVector c1 = FloatVector.fromArray(S, c, co + second);
      FloatVector c2 = FloatVector.fromArray(S, c, co + third);
      FloatVector c3 = FloatVector.fromArray(S, c, co + last);
      for (int p = 0, row = bo; p < depth; p++, row += bStride) {
        FloatVector x = FloatVector.broadcast(S, a[ao + p]);
        c0 = x.fma(FloatVector.fromArray(S, b, row), c0);
        c1 = x.fma(FloatVector.fromArray(S, b, row + second), c1);
        c2 = x.fma(FloatVector.fromArray(S, b, row + (third + gap)), c2);
        c3 = x.fma(FloatVector.fromArray(S, b, row + (last + gap)), c3);
      }
      c0.intoArray(c, co);
      c1.intoArray(c, co + second);
      c2.intoArray(c, co + third);
      c3.intoArray(c, co + last);
    }
  }
}
