package dev.millrace.cpu.image;

import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.I2F;
import static jdk.incubator.vector.VectorOperators.I2S;
import static jdk.incubator.vector.VectorOperators.NE;

import dev.millrace.cpu.jit.VectorSupport;
import dev.millrace.format.jpeg.dct.ForwardDct;
import dev.millrace.format.jpeg.dct.ZigZag;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/**
 * JPEG's forward DCT as two exact products with its matrix, which needs no transposing. Even
 * frequencies weigh samples k and 7 - k alike and odd ones oppositely, so each has four terms.
 */
final class VectorDct implements ForwardDct {
  private static final VectorSpecies<Integer> WIDE =
      VectorSpecies.of(int.class, VectorShape.forBitSize(VectorSupport.vectorBits()));
  private static final VectorSpecies<Integer> ROW = IntVector.SPECIES_256;
  private static final int[] MATRIX = ForwardDct.matrix();

  /** With these, the first half of a row becomes sums, and the second differences in reverse. */
  private static final VectorShuffle<Integer> MIRROR = VectorShuffle.fromOp(WIDE, i -> i ^ 7);

  private static final IntVector SIGNS = byPlaceInRow(x -> x < 4 ? 1 : -1);

  private static final VectorShuffle<Integer> TERM_0 = term(0);
  private static final VectorShuffle<Integer> TERM_1 = term(1);
  private static final VectorShuffle<Integer> TERM_2 = term(2);
  private static final VectorShuffle<Integer> TERM_3 = term(3);
  private static final IntVector WEIGHTS_0 = byPlaceInRow(u -> MATRIX[8 * u]);
  private static final IntVector WEIGHTS_1 = byPlaceInRow(u -> MATRIX[8 * u + 1]);
  private static final IntVector WEIGHTS_2 = byPlaceInRow(u -> MATRIX[8 * u + 2]);
  private static final IntVector WEIGHTS_3 = byPlaceInRow(u -> MATRIX[8 * u + 3]);

  /** Rounds, and centres samples on 0, which changes only their mean. */
  private static final IntVector BIAS =
      byPlaceInRow(u -> (1 << (BITS_AFTER_ROWS - 1)) - (u == 0 ? 8 * 128 * MATRIX[0] : 0));

  /** Adding this to a small float leaves the nearest integer in the low bits. */
  private static final float ROUNDER = 0x1.8p23f;

  private static final int ROUNDED_ZERO = Float.floatToRawIntBits(ROUNDER);

  /** At {@code 256 * row + columns}, the set of those coefficients in zigzag order. */
  private static final long[] SETS = new long[8 * 256];

  static {
    for (int k = 1; k < 64; k++) {
      int position = ZigZag.position(k);
      for (int columns = 0; columns < 256; columns++) {
        SETS[position / 8 * 256 + columns] |= (long) ((columns >> (position % 8)) & 1) << k;
      }
    }
  }

  private final int blocksInRow;

  /** Each is a little too large, which moves nothing but halves, away from zero. */
  private final float[] reciprocals = new float[64];

  VectorDct(int[] quantization, int blocksInRow) {
    this.blocksInRow = blocksInRow;
    for (int i = 0; i < 64; i++) {
      reciprocals[i] = Math.nextUp(1f / (8 * quantization[i]));
    }
  }

  private static IntVector byPlaceInRow(IntUnaryOperator value) {
    int[] lanes = IntStream.range(0, WIDE.length()).map(i -> value.applyAsInt(i % 8)).toArray();
    return IntVector.fromArray(WIDE, lanes, 0);
  }

  /** Gives even frequencies the sum of samples k and 7 - k, and odd ones their difference. */
  private static VectorShuffle<Integer> term(int k) {
    return VectorShuffle.fromOp(WIDE, i -> (i & ~7) + (i % 2 == 0 ? k : 7 - k));
  }

  @Override
  public void transform(int[][] lines, int top, short[] values, long[] nonzero) {
    for (int y = top; y < top + 8; y++) {
      transformRows(lines[y], 8 * blocksInRow);
    }
    for (int k = 0; k < 4; k++) {
      foldLines(lines[top + k], lines[top + 7 - k], 8 * blocksInRow);
    }
    Arrays.fill(nonzero, 0, blocksInRow, 0);
    transformColumns(lines, top, blocksInRow, reciprocals, values, nonzero);
  }

  static void transformRows(int[] line, int length) {
    if (length == 0) {
      return;
    }
    for (int x = 0; x < length; x += WIDE.length()) {
      IntVector samples = IntVector.fromArray(WIDE, line, x);
      IntVector terms = samples.mul(SIGNS).add(samples.rearrange(MIRROR));
      BIAS.add(terms.rearrange(TERM_0).mul(WEIGHTS_0))
          .add(terms.rearrange(TERM_1).mul(WEIGHTS_1))
          .add(terms.rearrange(TERM_2).mul(WEIGHTS_2))
          .add(terms.rearrange(TERM_3).mul(WEIGHTS_3))
          .lanewise(ASHR, BITS_AFTER_ROWS)
          .intoArray(line, x);
    }
  }

  /** Makes one row of coefficients at a time, for all blocks, from folded lines. */
  static void transformColumns(
      int[][] lines, int top, int blocks, float[] reciprocals, short[] values, long[] nonzero) {
    if (blocks == 0) {
      return;
    }
    for (int v = 0; v < 8; v++) {
      int flip = v % 2 * 7;
      int[] line0 = lines[top + flip];
      int[] line1 = lines[top + (1 ^ flip)];
      int[] line2 = lines[top + (2 ^ flip)];
      int[] line3 = lines[top + (3 ^ flip)];
      IntVector weight0 = IntVector.broadcast(ROW, MATRIX[8 * v]);
      IntVector weight1 = IntVector.broadcast(ROW, MATRIX[8 * v + 1]);
      IntVector weight2 = IntVector.broadcast(ROW, MATRIX[8 * v + 2]);
      IntVector weight3 = IntVector.broadcast(ROW, MATRIX[8 * v + 3]);
      FloatVector scales = FloatVector.fromArray(FloatVector.SPECIES_256, reciprocals, 8 * v);
      FloatVector rounder = FloatVector.broadcast(FloatVector.SPECIES_256, ROUNDER);
      for (int b = 0; b < blocks; b++) {
        IntVector sum =
            IntVector.fromArray(ROW, line0, 8 * b)
                .mul(weight0)
                .add(IntVector.fromArray(ROW, line1, 8 * b).mul(weight1))
                .add(IntVector.fromArray(ROW, line2, 8 * b).mul(weight2))
                .add(IntVector.fromArray(ROW, line3, 8 * b).mul(weight3))
                .add(1 << (BITS_AFTER_COLUMNS - 1))
                .lanewise(ASHR, BITS_AFTER_COLUMNS);
        IntVector rounded =
            ((FloatVector) sum.convert(I2F, 0)).fma(scales, rounder).reinterpretAsInts();
        ((ShortVector) rounded.convertShape(I2S, ShortVector.SPECIES_128, 0))
            .intoArray(values, 64 * b + 8 * v);
        nonzero[b] |= SETS[256 * v + ((int) rounded.compare(NE, ROUNDED_ZERO).toLong() & 0xff)];
      }
    }
  }

  /** Replaces two lines by their sum and their difference. */
  private static void foldLines(int[] upper, int[] lower, int length) {
    for (int x = 0; x < length; x++) {
      int sum = upper[x] + lower[x];
      lower[x] = upper[x] - lower[x];
      upper[x] = sum;
    }
  }
}
