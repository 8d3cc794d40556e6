package dev.millrace.kernel.random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RandomKernelsTest {
  private static final HostTensor SEED = HostTensor.vector(5L, 6L);
  private static final HostTensor MANY = HostTensor.vector(20_001);

  @Test
  void aSeedGivesTensorFlowsNumbers() {
    // tf.random.stateless_normal([2, 3], seed=[1, 2])
    HostTensor normal =
        Ops.one("StatelessRandomNormal", HostTensor.vector(6), HostTensor.vector(1, 2));
    Ops.assertClose(
        normal,
        HostTensor.vector(
            0.5441101f, 0.20738031f, 0.07356433f, 0.04643455f, -1.30159f, -0.95385665f),
        1e-6);
  }

  @Test
  void threadsChangeNoValue() {
    Ops threaded = Ops.withThreads(3);
    HostTensor shape = HostTensor.vector(40_003);
    for (String op :
        List.of("StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal")) {
      for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64, DType.FLOAT16)) {
        Attributes attrs = Attributes.of("dtype", dtype);
        Ops.assertClose(
            threaded.call(op, attrs, shape, SEED)[0], Ops.one(op, attrs, shape, SEED), 0);
      }
    }
  }

  @Test
  void distributionsHaveTheirMoments() {
    Attributes real = Attributes.of("dtype", DType.FLOAT32);
    for (float mean : new float[] {0.4f, 1, 7, 60}) {
      HostTensor parameter = HostTensor.scalar(mean);
      assertMoments(Ops.one("StatelessRandomGammaV2", MANY, SEED, parameter), mean, mean);
      assertMoments(Ops.one("StatelessRandomPoisson", real, MANY, SEED, parameter), mean, mean);
      HostTensor chance = HostTensor.scalar(mean / 100);
      assertMoments(
          Ops.one("StatelessRandomBinomial", real, MANY, SEED, HostTensor.scalar(100f), chance),
          mean,
          mean * (1 - mean / 100));
    }
  }

  private static void assertMoments(HostTensor samples, double mean, double variance) {
    double[] x = samples.toDoubles();
    assertThat(Arrays.stream(x).sum() / x.length)
        .isCloseTo(mean, within(4 * Math.sqrt(variance / x.length)));
    assertThat(Arrays.stream(x).map(v -> (v - mean) * (v - mean)).sum() / x.length)
        .isCloseTo(variance, within(0.1 * variance));
  }

  @Test
  void gammaSamplesMoveWithAlphaAtRateOneOnAverage() {
    for (float alpha : new float[] {0.5f, 3, 40}) {
      HostTensor samples = Ops.one("StatelessRandomGammaV2", MANY, SEED, HostTensor.scalar(alpha));
      double[] slopes = Ops.one("RandomGammaGrad", HostTensor.scalar(alpha), samples).toDoubles();
      assertThat(Arrays.stream(slopes).sum() / slopes.length).isCloseTo(1, within(0.02));
    }
  }

  @Test
  void shufflingKeepsEveryElement() {
    int[] values = IntStream.range(0, 100).toArray();
    int[] shuffled =
        Ops.one("RandomShuffle", Attributes.of("seed", 7), HostTensor.vector(values)).toInts();
    assertThat(shuffled).containsExactlyInAnyOrder(values).isNotEqualTo(values);
  }

  @Test
  void multinomialNeverPicksAnImpossibleClass() {
    HostTensor logits =
        HostTensor.of(DType.FLOAT32, Shape.of(1, 3), 0, Double.NEGATIVE_INFINITY, 1);
    assertThat(Ops.one("StatelessMultinomial", logits, HostTensor.scalar(200), SEED).toLongs())
        .containsOnly(0, 2);
  }

  @Test
  void anEmptyRangeIsRefused() {
    HostTensor bound = HostTensor.scalar(4);
    assertThatThrownBy(() -> Ops.one("StatelessRandomUniformInt", MANY, SEED, bound, bound))
        .hasMessageContaining("minval must be less than maxval");
  }

  @Test
  void theShortCounterOfThreefryIsRefusedByThatName() {
    HostTensor one = HostTensor.of(DType.UINT64, Shape.of(1), 1);
    assertThatThrownBy(
            () -> Ops.one("StatelessRandomUniformV2", MANY, one, one, HostTensor.scalar(2)))
        .hasMessageContaining("not Threefry");
  }
}
