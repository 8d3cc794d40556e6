package dev.millrace.nn;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Mistakes that would otherwise give plausible numbers, or a message about something else. */
class TrainingMistakesTest {
  private final Layers nn = Layers.seeded(1);
  private final Tensor x = Rng.seeded(1).normal(4, 3);
  private final Tensor y = tensor(0, 1, 1, 0);
  private final List<Batch> batches = List.of(new Batch(x, y));

  private static Trainer trainer(Layer model, Loss loss) {
    return Trainer.of(model, loss, Optimizer.sgd(0.1)).withListener(_ -> {});
  }

  @Test
  void probabilitiesAreNotTakenForLogits() {
    Layer binary = nn.dense(1).then(logits -> logits.sigmoid().squeeze(1));
    assertFails(INVALID_ARGUMENT, () -> trainer(binary, Loss.binaryCrossEntropy()).fit(batches, 1))
        .hasMessageContaining("ends in a sigmoid");
    Trainer squared = trainer(binary, Loss.meanSquaredError());
    assertThat(squared.fit(batches, 1)).hasSize(1);
    for (Score score :
        List.of(Score.auc(), Score.precision(), Score.recall(), Score.binaryAccuracy())) {
      assertFails(INVALID_ARGUMENT, () -> squared.withScore("score", score).evaluate(batches))
          .hasMessageContaining("ends in a sigmoid");
    }

    Layer logits = nn.dense(2);
    Layer shares = logits.then(Tensor::softmax);
    Loss loss = Loss.sparseCrossEntropy();
    assertFails(INVALID_ARGUMENT, () -> trainer(shares, loss).fit(batches, 1))
        .hasMessageContaining("ends in a softmax");
    assertThat(trainer(shares.then(p -> p.maximum(1e-7).log()), loss).evaluate(batches).get("loss"))
        .isCloseTo(trainer(logits, loss).evaluate(batches).get("loss"), within(1e-6));
  }

  @Test
  void aSoftmaxOfOneLogitIsRefused() {
    assertFails(INVALID_ARGUMENT, () -> trainer(nn.dense(1), Loss.crossEntropy()).fit(batches, 1))
        .hasMessageContaining("binaryCrossEntropy");
  }

  @Test
  void aLogitOrALabelThatIsNaNGivesNoScore() {
    for (Score score : List.of(Score.auc(), Score.precision(), Score.recall())) {
      assertThat(score.of(tensor(0, 1), tensor(Float.NaN, 2f)).toDouble()).isNaN();
      assertThat(score.of(tensor(0f, Float.NaN), tensor(-2f, 2f)).toDouble()).isNaN();
      Tensor certain = tensor(Float.NEGATIVE_INFINITY, Float.POSITIVE_INFINITY);
      assertThat(score.of(tensor(0, 1), certain).toDouble()).isEqualTo(1);
    }
  }

  @Test
  void aFitOfNoEpochsRestoresTheBestWeightsAfterAFailure() {
    List<Batch> opposite = List.of(new Batch(x, y.neg().add(1)));
    List<Batch> changing = new ArrayList<>(batches);
    List<Double> losses = new ArrayList<>();
    Trainer trainer =
        trainer(nn.dense(1), Loss.binaryCrossEntropy())
            .withValidation(opposite)
            .withEarlyStopping(EarlyStopping.lowest("val_loss", 9))
            .withListener(progress -> {
              Double loss = progress.means().get("val_loss");
              if (loss != null && losses.add(loss) && losses.size() == 3) {
                changing.set(0, new Batch(x.mul(Float.NaN), y));
              }
            });
    assertFails(INVALID_ARGUMENT, () -> trainer.fit(changing, 9)).hasMessageContaining("NaN");
    trainer.fit(changing, 0);
    assertThat(trainer.evaluate(opposite).get("loss"))
        .isEqualTo(losses.getFirst())
        .isLessThan(losses.getLast());
  }

  @Test
  void messagesNameTheCause() {
    Layer model = nn.dense(1);
    Trainer trainer = trainer(model, Loss.binaryCrossEntropy());
    assertFails(INVALID_ARGUMENT, () -> trainer.withFrozen(model).fit(batches, 1))
        .hasMessageContaining("All of the model is frozen");
    List<Batch> words = List.of(new Batch(x, tensor("no", "yes", "yes", "no")));
    assertFails(INVALID_ARGUMENT, () -> trainer.fit(words, 1))
        .hasMessageContaining("labels must be numbers");
    var weighted = NamedBatches.split(Map.of("x", x, "y", y, "w", y.cast(DType.FLOAT32)), 4);
    assertFails(
            INVALID_ARGUMENT,
            () -> trainer.withSampleWeights("w").withValidation(batches).fit(weighted, 1))
        .hasMessageContainingAll("Validation data", "sample weights");
  }
}
