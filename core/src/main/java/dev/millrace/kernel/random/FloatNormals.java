package dev.millrace.kernel.random;

import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.cpu.loops.Scratch;
import dev.millrace.cpu.random.Philox;
import dev.millrace.expr.Elementary;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.types.DType;
import java.util.List;

/**
 * The float32 numbers of {@link Words#nextNormals} in bulk, computed in float64 as they are there.
 */
final class FloatNormals {
  /** Numbers that are made at a time, so that they stay in the cache. */
  private static final int BLOCK = 1024;

  /** Half of pi, as a part whose small multiples are exact, and the rest. */
  private static final double QUARTER_TURN = 0x1.921fb544p0;

  private static final double QUARTER_TURN_REST = 0x1.0b4611a626331p-34;

  private static final Loop BOX_MULLER = Loops.of(boxMuller()).get(0);

  private FloatNormals() {}

  /**
   * Fills {@code [from, to)} from the same words of the stream; {@code from} is a multiple of four.
   */
  static void fill(Philox stream, float[] out, int from, int to) {
    float[] work = Scratch.take(2 * BLOCK);
    Object[] arrays = {work, work, work, work};
    int[] offsets = new int[arrays.length];
    for (int start = from, count; start < to; start += count) {
      count = Math.min(BLOCK, to - start);
      int pairs = Math.ceilDiv(count, 2);
      int second = BLOCK + pairs;
      stream.skip(start / 4).fillUniform(work, 0, 2 * pairs);
      for (int i = 0; i < pairs; i++) {
        work[BLOCK + i] = work[2 * i];
        work[second + i] = work[2 * i + 1];
      }
      offsets[0] = BLOCK;
      offsets[1] = second;
      offsets[2] = 0;
      offsets[3] = pairs;
      BOX_MULLER.run(arrays, offsets, pairs);
      for (int i = 0; i < count / 2; i++) {
        out[start + 2 * i] = work[i];
        out[start + 2 * i + 1] = work[pairs + i];
      }
      if (count % 2 == 1) {
        out[start + count - 1] = work[pairs - 1];
      }
    }
    Scratch.give(work);
  }

  private static Formula boxMuller() {
    List<DType> types = List.of(DType.FLOAT32, DType.FLOAT32);
    List<Expr> in = Formula.inputs(types);
    Expr first = in.get(0).cast(DType.FLOAT64).max(Words.SMALLEST_UNIFORM);
    Expr radius = Elementary.log(first).mul(-2).sqrt();
    Expr angle =
        in.get(1).cast(DType.FLOAT64).mul(2 * Math.PI).cast(DType.FLOAT32).cast(DType.FLOAT64);
    Expr quarters = Elementary.rint(angle.mul(2 / Math.PI));
    Expr rest = angle.sub(quarters.mul(QUARTER_TURN)).sub(quarters.mul(QUARTER_TURN_REST));
    Expr sine = rest.square().polynomial(taylor(15)).mul(rest).mul(radius);
    Expr cosine = rest.square().polynomial(taylor(16)).mul(radius);
    // The cosine and the sine of 0 to 4 quarter turns, with no branch to mispredict.
    Expr across = quarters.add(-2).abs().add(-1);
    Expr up = quarters.add(-1).abs().add(-2).abs().add(-1);
    return Formula.of(
        "BoxMuller",
        types,
        List.of(
            sine.mul(across).add(cosine.mul(up)).cast(DType.FLOAT32),
            cosine.mul(across).sub(sine.mul(up)).cast(DType.FLOAT32)));
  }

  /** The coefficients of the sine or the cosine, from this power down in steps of two. */
  private static double[] taylor(int degree) {
    double[] coefficients = new double[degree / 2 + 1];
    double term = 1;
    for (int i = degree / 2, power = degree % 2; i >= 0; i--, power += 2) {
      coefficients[i] = term;
      term /= -(power + 1.0) * (power + 2);
    }
    return coefficients;
  }
}
