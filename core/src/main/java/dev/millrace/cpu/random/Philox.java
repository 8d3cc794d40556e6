package dev.millrace.cpu.random;

import dev.millrace.cpu.jit.TimedCalls;
import java.util.function.IntConsumer;

/**
 * A position in a stream of the Philox 4x32-10 generator (Salmon et al., 2011): a key and a 128-bit
 * counter. Each value of the counter gives one block of four 32-bit words.
 */
public record Philox(long key, long counterLow, long counterHigh) {
  static final int ROUNDS = 10;
  static final long MULTIPLIER_0 = 0xD2511F53L;
  static final long MULTIPLIER_1 = 0xCD9E8D57L;
  static final int KEY_STEP_0 = 0x9E3779B9;
  static final int KEY_STEP_1 = 0xBB67AE85;
  static final int MANTISSA = 0x7fffff;
  static final int ONE = 0x3f800000;

  /** Returns the position that is {@code blocks}, an unsigned number, further on. */
  public Philox skip(long blocks) {
    long low = counterLow + blocks;
    return new Philox(key, low, counterHigh + carry(low, blocks));
  }

  private static int carry(long sum, long addend) {
    return Long.compareUnsigned(sum, addend) < 0 ? 1 : 0;
  }

  /** Writes the four words of the block that is {@code index} blocks further on. */
  public void block(long index, int[] words) {
    block(index, words, 0);
  }

  private void block(long index, int[] words, int at) {
    long low = counterLow + index;
    long high = counterHigh + carry(low, index);
    int c0 = (int) low;
    int c1 = (int) (low >>> 32);
    int c2 = (int) high;
    int c3 = (int) (high >>> 32);
    int k0 = (int) key;
    int k1 = (int) (key >>> 32);
    for (int round = 0; round < ROUNDS; round++) {
      long p0 = Integer.toUnsignedLong(c0) * MULTIPLIER_0;
      long p1 = Integer.toUnsignedLong(c2) * MULTIPLIER_1;
      c0 = (int) (p1 >>> 32) ^ c1 ^ k0;
      c1 = (int) p1;
      c2 = (int) (p0 >>> 32) ^ c3 ^ k1;
      c3 = (int) p0;
      k0 += KEY_STEP_0;
      k1 += KEY_STEP_1;
    }
    words[at] = c0;
    words[at + 1] = c1;
    words[at + 2] = c2;
    words[at + 3] = c3;
  }

  /** Returns the float in [0, 1) that has the word's low 23 bits as its fraction. */
  public static float toFloat(int word) {
    return Float.intBitsToFloat(ONE | (word & MANTISSA)) - 1;
  }

  /**
   * Sets {@code out[i]} to {@link #toFloat} of the stream's word {@code i}, for {@code i} in {@code
   * [from, to)}, where {@code from} is a multiple of four.
   */
  public void fillUniform(float[] out, int from, int to) {
    int i = fillOnVectors(out, from, to);
    int[] words = new int[4];
    while (i < to) {
      block(i / 4, words);
      for (int j = 0; j < 4 && i < to; j++) {
        out[i++] = toFloat(words[j]);
      }
    }
  }

  /** Fills an array of whole blocks with the stream's first words. */
  public void fillWords(int[] out) {
    for (int i = fillOnVectors(out, 0, out.length); i < out.length; i += 4) {
      block(i / 4, out, i);
    }
  }

  private int fillOnVectors(Object out, int from, int to) {
    return FillWarmUp.LOOP.usesVectors(6L * (to - from))
        ? VectorPhilox.fill(this, out, from, to)
        : from;
  }

  private static final class FillWarmUp extends TimedCalls {
    static final FillWarmUp LOOP = new FillWarmUp();

    @Override
    protected IntConsumer script() {
      Object[] outs = {new float[96], new int[96]};
      return turn -> VectorPhilox.fillBlocks(turn, turn, turn, outs[turn % 2], turn - 1);
    }
  }
}
