package dev.millrace.cpu.fourier;

import static dev.millrace.cpu.fourier.Sequences.BLOCK;
import static dev.millrace.cpu.fourier.Sequences.MANY;
import static dev.millrace.cpu.fourier.VectorButterflies.S;
import static jdk.incubator.vector.VectorOperators.D2F;
import static jdk.incubator.vector.VectorOperators.F2D;
import static jdk.incubator.vector.VectorOperators.L2I;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.ZERO_EXTEND_I2L;

import java.util.Arrays;
import java.util.function.IntConsumer;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/**
 * The copies of {@link Lines} on vectors, for eight lines of complex64 numbers or of pairs of
 * floats. Either is moved as a {@code long}. Lines that lie one after another are interleaved a
 * block at a time, in a buffer that stays in the cache.
 */
final class VectorLines {
  private static final int L = S.length();
  private static final VectorSpecies<Long> LONGS = S.withLanes(long.class);
  private static final VectorSpecies<Float> FLOATS = S.withLanes(float.class);
  private static final VectorSpecies<Float> HALF_FLOATS =
      FLOATS.withShape(VectorShape.forBitSize(L * Float.SIZE));
  private static final VectorSpecies<Integer> HALF_INTS = HALF_FLOATS.withLanes(int.class);
  private static final LongVector EVENS = LongVector.zero(LONGS).addIndex(2);
  private static final LongVector ODDS = EVENS.add(1);
  private static final LongVector FRONTS = fronts();
  private static final LongVector BACKS = FRONTS.add(L / 2);

  /** Where the buffer has a block line by line; before that it has one interleaved. */
  private static final int PAIRS = MANY * BLOCK;

  private VectorLines() {}

  /** The indexes that take the first halves of two vectors in turns. */
  private static LongVector fronts() {
    long[] indexes = new long[L];
    Arrays.setAll(indexes, i -> i / 2 + (long) (i % 2) * L);
    return LongVector.fromArray(LONGS, indexes, 0);
  }

  /** Reads {@code count} elements of each line, a multiple of a vector's length. */
  static void read(Object array, int start, int length, int stride, int count, Sequences to) {
    if (stride > 1) {
      widen((long[]) array, start, stride, to, 0, count);
      return;
    }
    long[] buffer = to.buffer;
    for (int i = 0; i < count; i += BLOCK) {
      int size = Math.min(BLOCK, count - i);
      if (array instanceof float[] floats) {
        pair(floats, start + 2 * i, length, buffer, size);
        interleave(buffer, PAIRS, BLOCK, buffer, size);
      } else {
        interleave((long[]) array, start + i, length, buffer, size);
      }
      widen(buffer, 0, MANY, to, i * MANY, size);
    }
  }

  static void write(
      Sequences from, double scale, int count, Object array, int start, int length, int stride) {
    if (stride > 1) {
      narrow(from, 0, scale, (long[]) array, start, stride, count);
      return;
    }
    long[] buffer = from.buffer;
    for (int i = 0; i < count; i += BLOCK) {
      int size = Math.min(BLOCK, count - i);
      narrow(from, i * MANY, scale, buffer, 0, MANY, size);
      if (array instanceof float[] floats) {
        separate(buffer, buffer, PAIRS, BLOCK, size);
        unpair(buffer, floats, start + 2 * i, length, size);
      } else {
        separate(buffer, (long[]) array, start + i, length, size);
      }
    }
  }

  static IntConsumer script(boolean reads) {
    var x = new Sequences(BLOCK, MANY);
    long[] buffer = x.buffer;
    float[] floats = new float[2 * PAIRS];
    return turn -> {
      int count = Math.min(turn, 2) * L;
      if (reads) {
        pair(floats, 0, 2 * BLOCK, buffer, count);
        interleave(buffer, PAIRS, BLOCK, buffer, count);
        widen(buffer, 0, MANY, x, 0, count);
      } else {
        narrow(x, 0, 1, buffer, 0, MANY, count);
        separate(buffer, buffer, PAIRS, BLOCK, count);
        unpair(buffer, floats, 0, 2 * BLOCK, count);
      }
    };
  }

  private static void pair(float[] from, int start, int step, long[] buffer, int count) {
    if (count == 0) {
      return;
    }
    for (int i = 0; i < count; i += L) {
      for (int line = 0; line < MANY; line++) {
        FloatVector.fromArray(FLOATS, from, start + line * step + 2 * i)
            .reinterpretAsLongs()
            .intoArray(buffer, PAIRS + line * BLOCK + i);
      }
    }
  }

  private static void unpair(long[] buffer, float[] to, int start, int step, int count) {
    if (count == 0) {
      return;
    }
    for (int i = 0; i < count; i += L) {
      for (int line = 0; line < MANY; line++) {
        LongVector.fromArray(LONGS, buffer, PAIRS + line * BLOCK + i)
            .reinterpretAsFloats()
            .intoArray(to, start + line * step + 2 * i);
      }
    }
  }

  /** Three perfect shuffles interleave eight vectors of any length. */
  private static void interleave(long[] from, int start, int step, long[] buffer, int count) {
    if (count == 0) {
      return;
    }
    for (int i = 0; i < count; i += L) {
      LongVector a0 = LongVector.fromArray(LONGS, from, start + i);
      LongVector a1 = LongVector.fromArray(LONGS, from, start + i + step);
      LongVector a2 = LongVector.fromArray(LONGS, from, start + i + 2 * step);
      LongVector a3 = LongVector.fromArray(LONGS, from, start + i + 3 * step);
      LongVector a4 = LongVector.fromArray(LONGS, from, start + i + 4 * step);
      LongVector a5 = LongVector.fromArray(LONGS, from, start + i + 5 * step);
      LongVector a6 = LongVector.fromArray(LONGS, from, start + i + 6 * step);
      LongVector a7 = LongVector.fromArray(LONGS, from, start + i + 7 * step);
      LongVector b0 = FRONTS.selectFrom(a0, a4);
      LongVector b1 = BACKS.selectFrom(a0, a4);
      LongVector b2 = FRONTS.selectFrom(a1, a5);
      LongVector b3 = BACKS.selectFrom(a1, a5);
      LongVector b4 = FRONTS.selectFrom(a2, a6);
      LongVector b5 = BACKS.selectFrom(a2, a6);
      LongVector b6 = FRONTS.selectFrom(a3, a7);
      LongVector b7 = BACKS.selectFrom(a3, a7);
      LongVector c0 = FRONTS.selectFrom(b0, b4);
      LongVector c1 = BACKS.selectFrom(b0, b4);
      LongVector c2 = FRONTS.selectFrom(b1, b5);
      LongVector c3 = BACKS.selectFrom(b1, b5);
      LongVector c4 = FRONTS.selectFrom(b2, b6);
      LongVector c5 = BACKS.selectFrom(b2, b6);
      LongVector c6 = FRONTS.selectFrom(b3, b7);
      LongVector c7 = BACKS.selectFrom(b3, b7);
      LongVector d0 = FRONTS.selectFrom(c0, c4);
      LongVector d1 = BACKS.selectFrom(c0, c4);
      LongVector d2 = FRONTS.selectFrom(c1, c5);
      LongVector d3 = BACKS.selectFrom(c1, c5);
      LongVector d4 = FRONTS.selectFrom(c2, c6);
      LongVector d5 = BACKS.selectFrom(c2, c6);
      LongVector d6 = FRONTS.selectFrom(c3, c7);
      LongVector d7 = BACKS.selectFrom(c3, c7);
      d0.intoArray(buffer, i * MANY);
      d1.intoArray(buffer, i * MANY + L);
      d2.intoArray(buffer, i * MANY + 2 * L);
      d3.intoArray(buffer, i * MANY + 3 * L);
      d4.intoArray(buffer, i * MANY + 4 * L);
      d5.intoArray(buffer, i * MANY + 5 * L);
      d6.intoArray(buffer, i * MANY + 6 * L);
      d7.intoArray(buffer, i * MANY + 7 * L);
    }
  }

  /** Undoes {@link #interleave}. */
  private static void separate(long[] buffer, long[] to, int start, int step, int count) {
    if (count == 0) {
      return;
    }
    for (int i = 0; i < count; i += L) {
      LongVector a0 = LongVector.fromArray(LONGS, buffer, i * MANY);
      LongVector a1 = LongVector.fromArray(LONGS, buffer, i * MANY + L);
      LongVector a2 = LongVector.fromArray(LONGS, buffer, i * MANY + 2 * L);
      LongVector a3 = LongVector.fromArray(LONGS, buffer, i * MANY + 3 * L);
      LongVector a4 = LongVector.fromArray(LONGS, buffer, i * MANY + 4 * L);
      LongVector a5 = LongVector.fromArray(LONGS, buffer, i * MANY + 5 * L);
      LongVector a6 = LongVector.fromArray(LONGS, buffer, i * MANY + 6 * L);
      LongVector a7 = LongVector.fromArray(LONGS, buffer, i * MANY + 7 * L);
      LongVector b0 = EVENS.selectFrom(a0, a1);
      LongVector b4 = ODDS.selectFrom(a0, a1);
      LongVector b1 = EVENS.selectFrom(a2, a3);
      LongVector b5 = ODDS.selectFrom(a2, a3);
      LongVector b2 = EVENS.selectFrom(a4, a5);
      LongVector b6 = ODDS.selectFrom(a4, a5);
      LongVector b3 = EVENS.selectFrom(a6, a7);
      LongVector b7 = ODDS.selectFrom(a6, a7);
      LongVector c0 = EVENS.selectFrom(b0, b1);
      LongVector c4 = ODDS.selectFrom(b0, b1);
      LongVector c1 = EVENS.selectFrom(b2, b3);
      LongVector c5 = ODDS.selectFrom(b2, b3);
      LongVector c2 = EVENS.selectFrom(b4, b5);
      LongVector c6 = ODDS.selectFrom(b4, b5);
      LongVector c3 = EVENS.selectFrom(b6, b7);
      LongVector c7 = ODDS.selectFrom(b6, b7);
      LongVector d0 = EVENS.selectFrom(c0, c1);
      LongVector d4 = ODDS.selectFrom(c0, c1);
      LongVector d1 = EVENS.selectFrom(c2, c3);
      LongVector d5 = ODDS.selectFrom(c2, c3);
      LongVector d2 = EVENS.selectFrom(c4, c5);
      LongVector d6 = ODDS.selectFrom(c4, c5);
      LongVector d3 = EVENS.selectFrom(c6, c7);
      LongVector d7 = ODDS.selectFrom(c6, c7);
      d0.intoArray(to, start + i);
      d1.intoArray(to, start + i + step);
      d2.intoArray(to, start + i + 2 * step);
      d3.intoArray(to, start + i + 3 * step);
      d4.intoArray(to, start + i + 4 * step);
      d5.intoArray(to, start + i + 5 * step);
      d6.intoArray(to, start + i + 6 * step);
      d7.intoArray(to, start + i + 7 * step);
    }
  }

  private static void widen(long[] from, int start, int step, Sequences to, int at, int count) {
    if (count == 0) {
      return;
    }
    for (int i = 0; i < count; i++) {
      for (int lane = 0; lane < MANY; lane += L) {
        LongVector bits = LongVector.fromArray(LONGS, from, start + i * step + lane);
        FloatVector re = bits.convertShape(L2I, HALF_INTS, 0).reinterpretAsFloats();
        FloatVector im =
            bits.lanewise(LSHR, 32).convertShape(L2I, HALF_INTS, 0).reinterpretAsFloats();
        ((DoubleVector) re.convertShape(F2D, S, 0)).intoArray(to.re, at + i * MANY + lane);
        ((DoubleVector) im.convertShape(F2D, S, 0)).intoArray(to.im, at + i * MANY + lane);
      }
    }
  }

  private static void narrow(
      Sequences from, int at, double scale, long[] to, int start, int step, int count) {
    if (count == 0) {
      return;
    }
    for (int i = 0; i < count; i++) {
      for (int lane = 0; lane < MANY; lane += L) {
        DoubleVector re = DoubleVector.fromArray(S, from.re, at + i * MANY + lane).mul(scale);
        DoubleVector im = DoubleVector.fromArray(S, from.im, at + i * MANY + lane).mul(scale);
        var low =
            (LongVector)
                ((FloatVector) re.convertShape(D2F, HALF_FLOATS, 0))
                    .reinterpretAsInts()
                    .convertShape(ZERO_EXTEND_I2L, LONGS, 0);
        var high =
            (LongVector)
                ((FloatVector) im.convertShape(D2F, HALF_FLOATS, 0))
                    .reinterpretAsInts()
                    .convertShape(ZERO_EXTEND_I2L, LONGS, 0);
        low.or(high.lanewise(LSHL, 32)).intoArray(to, start + i * step + lane);
      }
    }
  }
}
