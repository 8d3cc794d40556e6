package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.model.CheckpointReader;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LossTest {
  @Test
  void lossesMatchKeras() {
    var keras = CheckpointReader.open(Fixtures.path("training/losses"));
    Map.of(
            "squared",
            Loss.meanSquaredError(),
            "absolute",
            Loss.meanAbsoluteError(),
            "huber",
            Loss.huber(1.5),
            "binary",
            Loss.binaryCrossEntropy(),
            "categorical",
            Loss.crossEntropy())
        .forEach((name, loss) ->
            assertThat(loss.of(keras.read("targets"), keras.read("predictions")).toFloat())
                .as(name)
                .isCloseTo(keras.read(name).toFloat(), within(1e-5f)));
  }

  @Test
  void classNumbersGiveWhatOneHotLabelsGive() {
    Tensor logits = Rng.seeded(1).normal(2, 2, 3);
    Tensor classes = Tf.tensor(new int[][] {{2, 0}, {1, 1}});
    float expected = Loss.crossEntropy().of(Tf.oneHot(classes, 3), logits).toFloat();
    for (Tensor labels : List.of(classes, classes.cast(DType.UINT8), classes.expandDims(-1))) {
      assertThat(Loss.sparseCrossEntropy().of(labels, logits).toFloat())
          .isCloseTo(expected, within(1e-6f));
    }
  }

  @Test
  void labelsDoNotBroadcast() {
    Tensor column = Tf.tensor(new float[][] {{1}, {2}});
    assertThat(Loss.meanSquaredError().of(Tf.tensor(1, 2), column).toFloat()).isZero();
    assertFails(
            StatusCode.INVALID_ARGUMENT,
            () -> Loss.meanSquaredError().of(Tf.ones(2), Tf.ones(2, 2)))
        .hasMessageContaining("need labels of shape [2, 2]");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Score.accuracy().of(Tf.tensor(0, 1), column));
  }

  @Test
  void accuraciesCountRightAnswers() {
    Tensor logits = Tf.tensor(new float[][] {{3, 2, 1}, {3, 2, 1}, {3, 2, 1}, {0, 1, 2}});
    Tensor classes = Tf.tensor(0, 1, 2, 2);
    assertThat(Score.accuracy().of(classes, logits).toFloat()).isEqualTo(0.5f);
    assertThat(Score.accuracy().of(Tf.oneHot(classes, 3), logits).toFloat()).isEqualTo(0.5f);
    assertThat(Score.topKAccuracy(2).of(classes, logits).toFloat()).isEqualTo(0.75f);
    assertThat(
            Score.binaryAccuracy().of(Tf.tensor(1, 0, 0, 1), Tf.tensor(0.1f, -2, 3, 4)).toFloat())
        .isEqualTo(0.75f);
  }
}
