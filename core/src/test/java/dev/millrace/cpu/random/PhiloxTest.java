package dev.millrace.cpu.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.VectorSupport;
import org.junit.jupiter.api.Test;

class PhiloxTest {
  /** The known answers published with Random123. */
  @Test
  void givesTheReferenceBlocks() {
    int[] words = new int[4];
    new Philox(0, 0, 0).block(0, words);
    assertThat(words).containsExactly(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8);
    new Philox(-1, -1, -1).block(0, words);
    assertThat(words).containsExactly(0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd);
  }

  @Test
  void fillsAsSingleBlocksDoAcrossCarries() {
    int[] words = new int[4];
    for (long low : new long[] {0, 0xfffffff0L, -20}) {
      var stream = new Philox(0x8123456789abcdefL, low, 0x90000000ffffffffL);
      float[] out = new float[1010];
      int done = VectorSupport.enabled() ? VectorPhilox.fill(stream, out, 8, 500) : 8;
      stream.fillUniform(out, done, 1003);
      for (int i = 0; i < out.length; i++) {
        stream.skip(i / 4).block(0, words);
        assertThat(out[i]).isEqualTo(i < 8 || i >= 1003 ? 0 : Philox.toFloat(words[i % 4]));
      }
    }
  }
}
