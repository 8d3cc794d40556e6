package dev.millrace.cpu.image;

import dev.millrace.cpu.jit.TimedCalls;
import dev.millrace.cpu.jit.VectorSupport;
import dev.millrace.format.jpeg.dct.ForwardDct;
import dev.millrace.format.jpeg.dct.PlainForwardDct;
import java.util.function.IntConsumer;

/** Chooses the forward DCT of JPEG: on vectors once they are warm, and in plain Java until then. */
public final class JpegTransform {
  /** A row of a block, as ints. */
  private static final int ROW_BITS = 8 * Integer.SIZE;

  private static final int WORK_OF_A_BLOCK = 100;

  private static final TimedCalls ROWS =
      new TimedCalls() {
        @Override
        protected IntConsumer script() {
          int[] line = new int[16 * ForwardDct.LINE_MULTIPLE];
          return turn -> VectorDct.transformRows(line, turn * line.length / 4);
        }
      };

  private static final TimedCalls COLUMNS =
      new TimedCalls() {
        @Override
        protected IntConsumer script() {
          int[][] lines = new int[8][32];
          float[] reciprocals = new float[64];
          short[] values = new short[256];
          long[] nonzero = new long[4];
          return turn -> VectorDct.transformColumns(lines, 0, turn, reciprocals, values, nonzero);
        }
      };

  private JpegTransform() {}

  /** Returns the transforms for an image of about this many samples. */
  public static ForwardDct.Factory forSamples(int samples) {
    long work = (long) samples / 64 * WORK_OF_A_BLOCK;
    if (VectorSupport.vectorBits() < ROW_BITS) {
      return PlainForwardDct::new;
    }
    boolean rowsAreHot = ROWS.usesVectors(work);
    return COLUMNS.usesVectors(work) && rowsAreHot ? VectorDct::new : PlainForwardDct::new;
  }
}
