package dev.millrace.cpu.random;

import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.XOR;

import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/**
 * {@link Philox} with one block in each 64-bit lane. A word sits in the low half of its lane, and
 * the high half is masked off just before a product, which lets C2 use the 32 x 32 bit multiply.
 *
 * <p>This is apart from {@link Philox#block}, which keeps words in ints, because vectors need wider
 * lanes for the products and shuffles to put the words in order.
 */
final class VectorPhilox {
  private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
  private static final int LANES = LONGS.length();
  private static final long WORD = 0xffffffffL;
  private static final long MANTISSAS = Philox.MANTISSA * (1 + (1L << 32));
  private static final long ONES = Philox.ONE * (1 + (1L << 32));
  private static final LongVector IOTA = LongVector.zero(LONGS).addIndex(1);
  private static final VectorShuffle<Long> FIRST_HALF = VectorShuffle.fromOp(LONGS, i -> i / 2);
  private static final VectorShuffle<Long> SECOND_HALF =
      VectorShuffle.fromOp(LONGS, i -> (LANES + i) / 2);
  private static final VectorMask<Long> ODD = VectorMask.fromLong(LONGS, 0xaaaaaaaaaaaaaaaaL);

  private VectorPhilox() {}

  /**
   * Fills a leading part of a range with words or with uniform floats, and returns where it
   * stopped.
   */
  static int fill(Philox stream, Object out, int from, int to) {
    if (LANES < 4 || stream.skip(to / 4).counterHigh() != stream.counterHigh()) {
      return from; // Too narrow to gain, or the lanes would have to carry into the high half.
    }
    long key = stream.key();
    long high = stream.counterHigh();
    int i = from;
    for (; i <= to - 4 * LANES; i += 4 * LANES) {
      fillBlocks(key, stream.counterLow() + i / 4, high, out, i);
    }
    return i;
  }

  /** Fills a block for each lane, or none if {@code at} is negative. */
  static void fillBlocks(long key, long low, long high, Object out, int at) {
    if (at < 0) {
      return;
    }
    LongVector c0 = IOTA.add(low);
    LongVector c1 = c0.lanewise(LSHR, 32);
    LongVector c2 = LongVector.broadcast(LONGS, high);
    LongVector c3 = c2.lanewise(LSHR, 32);
    LongVector k0 = LongVector.broadcast(LONGS, key);
    LongVector k1 = k0.lanewise(LSHR, 32);
    for (int round = 0; round < Philox.ROUNDS; round++) {
      LongVector p0 = c0.and(WORD).mul(Philox.MULTIPLIER_0);
      LongVector p1 = c2.and(WORD).mul(Philox.MULTIPLIER_1);
      c0 = p1.lanewise(LSHR, 32).lanewise(XOR, c1.lanewise(XOR, k0));
      c2 = p0.lanewise(LSHR, 32).lanewise(XOR, c3.lanewise(XOR, k1));
      c1 = p1;
      c3 = p0;
      k0 = k0.add(Philox.KEY_STEP_0);
      k1 = k1.add(Philox.KEY_STEP_1);
    }
    LongVector front = c0.and(WORD).or(c1.lanewise(LSHL, 32));
    LongVector back = c2.and(WORD).or(c3.lanewise(LSHL, 32));
    LongVector first = front.rearrange(FIRST_HALF).blend(back.rearrange(FIRST_HALF), ODD);
    LongVector second = front.rearrange(SECOND_HALF).blend(back.rearrange(SECOND_HALF), ODD);
    if (out instanceof float[] floats) {
      first.and(MANTISSAS).or(ONES).reinterpretAsFloats().sub(1f).intoArray(floats, at);
      second
          .and(MANTISSAS)
          .or(ONES)
          .reinterpretAsFloats()
          .sub(1f)
          .intoArray(floats, at + 2 * LANES);
    } else {
      first.reinterpretAsInts().intoArray((int[]) out, at);
      second.reinterpretAsInts().intoArray((int[]) out, at + 2 * LANES);
    }
  }
}
