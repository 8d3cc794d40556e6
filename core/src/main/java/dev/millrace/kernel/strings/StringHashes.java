package dev.millrace.kernel.strings;

import dev.millrace.kernel.FarmHash;

/** The hashes, other than {@link FarmHash}, whose exact values TensorFlow's models depend on. */
public final class StringHashes {
  private static final long MURMUR_FACTOR = 0xc6a4a7935bd1e995L;
  private static final long MURMUR_SEED = 0xdecafcaffeL;

  private StringHashes() {}

  /** Returns MurmurHash64A with TensorFlow's seed, which TensorFlow calls Hash64. */
  public static long murmur(byte[] text) {
    long hash = MURMUR_SEED ^ (text.length * MURMUR_FACTOR);
    int at = 0;
    for (; at + 8 <= text.length; at += 8) {
      long word = word(text, at) * MURMUR_FACTOR;
      hash = (hash ^ ((word ^ (word >>> 47)) * MURMUR_FACTOR)) * MURMUR_FACTOR;
    }
    if (at < text.length) {
      hash = (hash ^ word(text, at)) * MURMUR_FACTOR;
    }
    hash = (hash ^ (hash >>> 47)) * MURMUR_FACTOR;
    return hash ^ (hash >>> 47);
  }

  /** Returns SipHash-2-4 under a 128-bit key. */
  public static long sip(long key0, long key1, byte[] text) {
    var state = new SipState(key0, key1);
    int at = 0;
    for (; at + 8 <= text.length; at += 8) {
      state.absorb(word(text, at));
    }
    state.absorb(word(text, at) | ((long) text.length << 56));
    return state.finish();
  }

  /** Reads up to eight little-endian bytes. */
  private static long word(byte[] text, int at) {
    long word = 0;
    for (int i = Math.min(text.length - at, 8) - 1; i >= 0; i--) {
      word = (word << 8) | (text[at + i] & 0xff);
    }
    return word;
  }

  private static final class SipState {
    private long v0;
    private long v1;
    private long v2;
    private long v3;

    SipState(long key0, long key1) {
      v0 = key0 ^ 0x736f6d6570736575L;
      v1 = key1 ^ 0x646f72616e646f6dL;
      v2 = key0 ^ 0x6c7967656e657261L;
      v3 = key1 ^ 0x7465646279746573L;
    }

    void absorb(long word) {
      v3 ^= word;
      rounds(2);
      v0 ^= word;
    }

    long finish() {
      v2 ^= 0xff;
      rounds(4);
      return v0 ^ v1 ^ v2 ^ v3;
    }

    private void rounds(int count) {
      for (int i = 0; i < count; i++) {
        v0 += v1;
        v2 += v3;
        v1 = Long.rotateLeft(v1, 13) ^ v0;
        v3 = Long.rotateLeft(v3, 16) ^ v2;
        v0 = Long.rotateLeft(v0, 32) + v3;
        v2 += v1;
        v1 = Long.rotateLeft(v1, 17) ^ v2;
        v3 = Long.rotateLeft(v3, 21) ^ v0;
        v2 = Long.rotateLeft(v2, 32);
      }
    }
  }
}
