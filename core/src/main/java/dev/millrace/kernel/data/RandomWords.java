package dev.millrace.kernel.data;

import dev.millrace.simd.Philox;
import java.util.concurrent.ThreadLocalRandom;

/** The 32-bit numbers that TensorFlow's datasets draw for a pair of seeds. */
final class RandomWords {
  private final int[] block = new int[4];
  private Philox stream;
  private long drawn;

  /** Starts the stream of two seeds, or an arbitrary one if both are 0. */
  RandomWords(long seed, long seed2) {
    var random = ThreadLocalRandom.current();
    stream =
        (seed | seed2) == 0
            ? new Philox(random.nextLong(), 0, random.nextLong())
            : new Philox(seed, 0, seed2);
  }

  /** Returns the same stream, from its start. */
  RandomWords restarted() {
    return new RandomWords(stream.key(), stream.counterHigh());
  }

  /** Returns a number in {@code [0, 2^32)}. */
  long next() {
    if (drawn % block.length == 0) {
      stream.block(drawn / block.length, block);
    }
    return Integer.toUnsignedLong(block[(int) (drawn++ % block.length)]);
  }

  void save(StateWriter state) {
    state.writeLong(stream.key());
    state.writeLong(stream.counterHigh());
    state.writeLong(drawn);
  }

  void restore(StateReader state) {
    stream = new Philox(state.readLong(), 0, state.readLong());
    drawn = state.readLong(0, Long.MAX_VALUE);
    stream.block(drawn / block.length, block);
  }
}
