package dev.millrace.kernel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The FarmHash fingerprints that TensorFlow's hashing ops are defined by. They never change. */
public final class FarmHash {
  private static final long K0 = 0xc3a5c85c97cb3127L;
  private static final long K1 = 0xb492b66fbe98f273L;
  private static final long K2 = 0x9ae16a3b2f90404fL;
  private static final long CAT = 0xc6a4a7935bd1e995L;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  private FarmHash() {}

  /** Returns the Fingerprint64 of a whole array. */
  public static long fingerprint64(byte[] bytes) {
    return fingerprint64(bytes, 0, bytes.length);
  }

  /** Returns the Fingerprint64 of {@code length} bytes from {@code offset} on. */
  public static long fingerprint64(byte[] bytes, int offset, int length) {
    if (length <= 16) {
      return upTo16(bytes, offset, length);
    }
    return length <= 64 ? upTo64(bytes, offset, length) : inBlocks(bytes, offset, length);
  }

  /** Returns TensorFlow's FingerprintCat64: one fingerprint for an ordered pair of them. */
  public static long concatenate(long first, long second) {
    long hash = (first ^ CAT ^ (shiftMix(second * CAT) * CAT)) * CAT;
    return shiftMix(shiftMix(hash) * CAT);
  }

  private static long upTo16(byte[] s, int at, int length) {
    long factor = K2 + 2L * length;
    if (length >= 8) {
      long a = word(s, at) + K2;
      long b = word(s, at + length - 8);
      return mix(
          Long.rotateRight(b, 37) * factor + a, (Long.rotateRight(a, 25) + b) * factor, factor);
    }
    if (length >= 4) {
      return mix(length + (halfWord(s, at) << 3), halfWord(s, at + length - 4), factor);
    }
    if (length == 0) {
      return K2;
    }
    int y = (s[at] & 0xff) + ((s[at + length / 2] & 0xff) << 8);
    int z = length + ((s[at + length - 1] & 0xff) << 2);
    return shiftMix((y * K2) ^ (z * K0)) * K2;
  }

  private static long upTo64(byte[] s, int at, int length) {
    int end = at + length;
    long factor = K2 + 2L * length;
    long a = word(s, at) * (length <= 32 ? K1 : K2);
    long b = word(s, at + 8);
    long c = word(s, end - 8) * factor;
    long y = Long.rotateRight(a + b, 43) + Long.rotateRight(c, 30) + word(s, end - 16) * K2;
    long z = mix(y, a + Long.rotateRight(b + K2, 18) + c, factor);
    if (length <= 32) {
      return z;
    }
    long e = word(s, at + 16) * factor;
    long f = word(s, at + 24);
    long g = (y + word(s, end - 32)) * factor;
    long h = (z + word(s, end - 24)) * factor;
    return mix(
        Long.rotateRight(e + f, 43) + Long.rotateRight(g, 30) + h,
        e + Long.rotateRight(f + a, 18) + g,
        factor);
  }

  private static long inBlocks(byte[] s, int offset, int length) {
    var state = new State(word(s, offset));
    int tail = (length - 1) & 63;
    for (int at = offset; at < offset + length - 1 - tail; at += 64) {
      state.absorb(s, at, K1, 1);
    }
    return state.finish(s, offset + length - 64, tail);
  }

  private static final class State {
    private long x;
    private long y;
    private long z;
    private final Lane v = new Lane();
    private final Lane w = new Lane();

    State(long firstWord) {
      long seed = 81;
      x = seed * K2 + firstWord;
      y = seed * K1 + 113;
      z = shiftMix(y * K2 + 113) * K2;
    }

    void absorb(byte[] s, int at, long factor, int weight) {
      long nextZ = Long.rotateRight(x + y + v.low + word(s, at + 8), 37) * factor;
      nextZ ^= w.high * weight;
      y = Long.rotateRight(y + v.high + word(s, at + 48), 42) * factor;
      y += v.low * weight + word(s, at + 40);
      x = Long.rotateRight(z + w.low, 33) * factor;
      z = nextZ;
      v.absorb(s, at, v.high * factor, z + w.low);
      w.absorb(s, at + 32, x + w.high, y + word(s, at + 16));
    }

    long finish(byte[] s, int lastBlock, int tail) {
      long factor = K1 + ((z & 0xff) << 1);
      w.low += tail;
      v.low += w.low;
      w.low += v.low;
      absorb(s, lastBlock, factor, 9);
      return mix(
          mix(v.low, w.low, factor) + shiftMix(y) * K0 + z,
          mix(v.high, w.high, factor) + x,
          factor);
    }
  }

  /** A weak 128-bit hash of half a block. */
  private static final class Lane {
    long low;
    long high;

    void absorb(byte[] s, int at, long firstSeed, long secondSeed) {
      long last = word(s, at + 24);
      long start = firstSeed + word(s, at);
      long sum = start + word(s, at + 8) + word(s, at + 16);
      low = sum + last;
      high = Long.rotateRight(secondSeed + start + last, 21) + Long.rotateRight(sum, 44) + start;
    }
  }

  private static long mix(long u, long v, long factor) {
    return shiftMix((v ^ shiftMix((u ^ v) * factor)) * factor) * factor;
  }

  private static long shiftMix(long value) {
    return value ^ (value >>> 47);
  }

  private static long word(byte[] s, int at) {
    return (long) LONGS.get(s, at);
  }

  private static long halfWord(byte[] s, int at) {
    return Integer.toUnsignedLong((int) INTS.get(s, at));
  }
}
