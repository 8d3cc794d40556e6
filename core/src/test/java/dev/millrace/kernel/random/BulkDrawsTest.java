package dev.millrace.kernel.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.cpu.random.Philox;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class BulkDrawsTest {
  @Test
  void aLongRunOfWordsIsTheStreamsBlocks() {
    int[] block = new int[4];
    for (long low : new long[] {0, 0xffffff80L, -200, 7}) {
      var stream = new Philox(0x8123456789abcdefL, low, 5);
      var words = new Words(stream);
      for (int first : new int[] {0, 900, 3}) {
        words.seek(first);
        for (int i = 0; i < 1001; i++) {
          stream.block(first + i / 4, block);
          assertThat(words.nextInt()).isEqualTo(block[i % 4]);
        }
      }
      WarmUp.finish();
    }
  }

  @Test
  void normalsInBulkAreThoseMadeInPairs() {
    var random = new SplittableRandom(3);
    double[] pair = new double[2];
    for (int trial = 0; trial < 30; trial++) {
      var stream = new Philox(random.nextLong(), random.nextLong(), random.nextLong());
      int from = 4 * random.nextInt(9);
      int to = from + random.nextInt(5000);
      float[] expected = new float[to + 2];
      var words = new Words(stream);
      words.seek(from / 4);
      for (int i = from; i < to; i++) {
        if (i % 2 == 0) {
          words.nextNormals(DType.FLOAT32, pair);
        }
        expected[i] = (float) pair[i % 2];
      }
      float[] actual = new float[to + 2];
      FloatNormals.fill(stream, actual, from, to);
      assertThat(actual).isEqualTo(expected);
      WarmUp.finish();
    }
  }

  @Test
  void classesDoNotDependOnThreads() {
    HostTensor[] inputs = {Ops.random(4, 37, 9001), HostTensor.scalar(3), HostTensor.vector(1, 2)};
    HostTensor alone = Ops.withThreads(1).call("StatelessMultinomial", Attributes.NONE, inputs)[0];
    HostTensor split = Ops.withThreads(3).call("StatelessMultinomial", Attributes.NONE, inputs)[0];
    assertThat(split.toLongs()).isEqualTo(alone.toLongs());
  }
}
