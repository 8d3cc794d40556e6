package dev.millrace.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * One iteration of one dataflow loop. The frame's number is the one that TensorFlow computes, since
 * it is part of the keys under which tasks exchange tensors.
 */
record LoopPosition(long frame, long iteration) {
  static final LoopPosition OUTSIDE = new LoopPosition(0, 0);

  private static final long MULTIPLIER = 0xc6a4a7935bd1e995L;
  private static final long SEED = 0xDECAFCAFFEL;

  /** Returns the first iteration of a loop inside this one, given the {@link #hash} of its name. */
  LoopPosition enter(long nameHash) {
    return new LoopPosition(mix(frame, mix(iteration, nameHash)), 0);
  }

  LoopPosition next() {
    return new LoopPosition(frame, iteration + 1);
  }

  private static long mix(long a, long b) {
    return a ^ (b + 0x9e3779b97f4a7800L + (a << 10) + (a >>> 4));
  }

  /** MurmurHash64A. */
  static long hash(String name) {
    ByteBuffer bytes = ByteBuffer.wrap(name.getBytes(UTF_8)).order(ByteOrder.LITTLE_ENDIAN);
    long hash = SEED ^ (bytes.remaining() * MULTIPLIER);
    while (bytes.remaining() >= Long.BYTES) {
      hash = (hash ^ (fold(bytes.getLong() * MULTIPLIER) * MULTIPLIER)) * MULTIPLIER;
    }
    if (bytes.hasRemaining()) {
      for (int shift = 0; bytes.hasRemaining(); shift += Byte.SIZE) {
        hash ^= (bytes.get() & 0xffL) << shift;
      }
      hash *= MULTIPLIER;
    }
    return fold(fold(hash) * MULTIPLIER);
  }

  private static long fold(long value) {
    return value ^ (value >>> 47);
  }

  @Override
  public String toString() {
    return Long.toUnsignedString(frame) + ":" + iteration;
  }
}
