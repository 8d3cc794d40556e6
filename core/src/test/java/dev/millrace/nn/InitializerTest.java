package dev.millrace.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.Shape;
import org.junit.jupiter.api.Test;

class InitializerTest {
  @Test
  void variancesFollowTheInputsAndOutputs() {
    assertVariance(Initializer.glorotUniform(), 2.0 / (9 * 20 + 9 * 60));
    assertVariance(Initializer.heNormal(), 2.0 / (9 * 20));
    assertVariance(Initializer.lecunNormal(), 1.0 / (9 * 20));
    assertVariance(Initializer.normal(3), 9);
    assertVariance(Initializer.uniform(3), 3);
  }

  private static void assertVariance(Initializer initializer, double expected) {
    Tensor weights = initializer.create(Shape.of(3, 3, 20, 60), Rng.seeded(1));
    assertThat(weights.square().reduceMean().toDouble()).isCloseTo(expected, withinPercentage(5));
  }

  @Test
  void orthogonalWeightsAreOrthonormalAlongTheShorterSide() {
    Tensor wide = Initializer.orthogonal().create(Shape.of(3, 7), Rng.seeded(1));
    Tensor tall = Initializer.orthogonal().create(Shape.of(7, 3), Rng.seeded(1));
    float[] identity = Tf.eye(3).toFloatArray();
    assertThat(wide.matmul(wide, false, true).toFloatArray())
        .containsExactly(identity, within(1e-5f));
    assertThat(tall.matmul(tall, true, false).toFloatArray())
        .containsExactly(identity, within(1e-5f));
  }
}
