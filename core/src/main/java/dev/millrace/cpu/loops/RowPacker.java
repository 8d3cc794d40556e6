package dev.millrace.cpu.loops;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.jit.VectorSupport;
import java.util.function.IntConsumer;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;
import org.jspecify.annotations.Nullable;

/**
 * Copies short rows of floats that start a step apart, such as pixels in reverse order, to adjacent
 * places. One permutation of a vector moves all the rows that it holds.
 */
public final class RowPacker {
  private static final int LANES = VectorSupport.floatLanes();

  private static final TimedCalls LOOP =
      new TimedCalls() {
        @Override
        protected IntConsumer script() {
          float[] zeros = new float[64 * LANES];
          float[] to = zeros.clone();
          return turn -> Vectors.run(zeros, 0, LANES, zeros, to, 0, LANES, 16 * turn);
        }
      };

  private final int width;
  private final int step;
  private final int rowsPerVector;

  /** Where a vector starts, relative to its first row. Going backwards, it ends with that row. */
  private final int lead;

  /** For each lane of the result, the lane that it comes from. */
  private final float[] picks = new float[LANES];

  private RowPacker(int width, int step) {
    this.width = width;
    this.step = step;
    rowsPerVector = 1 + (LANES - width) / Math.max(width, Math.abs(step));
    lead = step < 0 ? width - LANES : 0;
    for (int lane = 0; lane < rowsPerVector * width; lane++) {
      picks[lane] = lane / width * step + lane % width - lead;
    }
  }

  /** Returns null if vectors do not help with so many of these rows, or are not ready yet. */
  public static @Nullable RowPacker of(int width, int step, long rows) {
    boolean helps =
        width < LANES && (width > 1 || Math.abs(step) < LANES / 2) && rows >= 4L * LANES;
    return helps && LOOP.usesVectors(rows * width) ? new RowPacker(width, step) : null;
  }

  /**
   * Copies the first of some rows, and returns how many. The caller must copy the few others, whose
   * places this may have overwritten.
   */
  public int copy(float[] from, int f, float[] to, int t, int rows) {
    int start = f + lead;
    if (start < 0 || start > from.length - LANES || rows * width < LANES) {
      return 0;
    }
    int room = step < 0 ? start : from.length - LANES - start;
    int further = Math.min((rows * width - LANES) / width, room / Math.max(1, Math.abs(step)));
    int vectors = 1 + further / rowsPerVector;
    Vectors.run(from, start, rowsPerVector * step, picks, to, t, rowsPerVector * width, vectors);
    return vectors * rowsPerVector;
  }

  private static final class Vectors {
    private static final VectorSpecies<Float> S =
        VectorSpecies.of(float.class, VectorShape.forBitSize(VectorSupport.vectorBits()));

    static void run(
        float[] from,
        int f,
        int fromStep,
        float[] picks,
        float[] to,
        int t,
        int toStep,
        int count) {
      if (count == 0) {
        return;
      }
      FloatVector lanes = FloatVector.fromArray(S, picks, 0);
      for (int i = 0; i < count; i++) {
        lanes
            .selectFrom(FloatVector.fromArray(S, from, f + i * fromStep))
            .intoArray(to, t + i * toStep);
      }
    }
  }
}
