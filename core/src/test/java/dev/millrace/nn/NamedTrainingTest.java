package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.format.record.RecordReader;
import dev.millrace.model.Checkpoint;
import dev.millrace.model.SavedModel;
import dev.millrace.proto.Event;
import dev.millrace.types.DType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NamedTrainingTest {
  private static final List<TensorSpec> INPUTS =
      List.of(
          TensorSpec.of("usage", DType.FLOAT32, -1, 3), TensorSpec.of("city", DType.STRING, -1));

  @TempDir Path folder;

  private static Map<String, Tensor> table(long seed) {
    var rng = Rng.seeded(seed);
    Tensor usage = rng.normal(24, 3);
    return Map.of(
        "usage", usage,
        "city", Tf.tensor(IntStream.range(0, 24).mapToObj(i -> "c" + i % 5).toArray(String[]::new)),
        "churned", usage.reduceSum(1).add(rng.normal(24).mul(2)).greater(0));
  }

  /** A run with every kind of state, early stopping's too. */
  private static final class Run {
    final Model model;
    final Trainer trainer;
    final Checkpoint checkpoint;

    Run(long seed) {
      var nn = Layers.seeded(seed);
      Layer cities = nn.embedding(8, 2);
      Layer head = nn.sequence(nn.dense(8), nn.batchNorm(0.5, 1e-3), nn.dropout(0.2), nn.dense(1));
      model =
          Model.of((inputs, training) -> {
            assertThat(inputs).containsOnlyKeys("usage", "city");
            Tensor city = cities.call(Raw.stringToHashBucketFast(inputs.get("city"), 8));
            Tensor joined = Tf.concat(List.of(inputs.get("usage"), city), 1);
            return Map.of("churned", head.call(joined, training));
          });
      model.trace(INPUTS);
      trainer =
          Trainer.of(model, Map.of("churned", Loss.binaryCrossEntropy()), Optimizer.adam(0.05))
              .withScore("auc", Score.auc())
              .withValidation(NamedBatches.split(table(2), 24))
              .withListener(_ -> {});
      checkpoint = Checkpoint.of(Map.of("trainer", trainer));
    }

    List<Progress> fit(Trainer with, int epochs) {
      return with.withEarlyStopping(EarlyStopping.lowest("val_loss", 2))
          .fit(NamedBatches.shuffled(table(1), 12, Rng.seeded(3)), epochs - trainer.epochs());
    }

    List<ByteBuffer> weights() {
      return model.variables().values().stream().map(v -> v.value().toByteBuffer()).toList();
    }
  }

  @Test
  void resumesFromEveryReportWithTheStateOfEarlyStopping() {
    var whole = new Run(1);
    List<Path> saves = new ArrayList<>();
    List<Progress> expected =
        whole.fit(whole.trainer.withListener(_ -> saves.add(whole.checkpoint.save(folder))), 30);
    assertThat(expected).hasSizeBetween(3, 29);
    for (Path save : saves.subList(Math.max(0, saves.size() - 10), saves.size())) {
      var resumed = new Run(9);
      resumed.checkpoint.restore(save);
      int done = resumed.trainer.epochs();
      assertThat(resumed.fit(resumed.trainer, 30))
          .usingRecursiveFieldByFieldElementComparatorIgnoringFields("elapsed")
          .isEqualTo(expected.subList(done, expected.size()));
      assertThat(resumed.weights()).isEqualTo(whole.weights());
    }
  }

  @Test
  void eachFitEndsWithItsOwnBestEpoch() {
    var run = new Run(1);
    for (int i = 0; i < 2; i++) {
      List<Progress> history =
          run.trainer
              .withEarlyStopping(EarlyStopping.highest("val_auc", 1).withMinChange(1))
              .fit(NamedBatches.split(table(1), 12), 9);
      assertThat(history).hasSize(2);
      assertThat(run.trainer.evaluate(NamedBatches.split(table(2), 24)).get("loss"))
          .isEqualTo(history.getFirst().means().get("val_loss"));
    }
  }

  @Test
  void aCheckpointFromBeforeAnInterruptedFitStillFits() {
    var run = new Run(1);
    run.trainer.fit(NamedBatches.split(table(1), 12), 1);
    List<ByteBuffer> before = run.weights();
    run.checkpoint.save(folder);
    Trainer interrupted =
        run.trainer.withListener(progress -> assertThat(progress.epoch()).isLessThan(3));
    assertThatThrownBy(() -> run.fit(interrupted, 5)).isInstanceOf(AssertionError.class);
    run.checkpoint.restore(folder);
    assertThat(run.fit(run.trainer, 1)).isEmpty();
    assertThat(run.weights()).isEqualTo(before);
  }

  @Test
  void theExportTakesTheNamedInputs() {
    var run = new Run(1);
    run.fit(run.trainer, 1);
    SavedModel.save(folder.resolve("model"), run.model.trace(INPUTS));
    var inputs = Map.of("usage", table(2).get("usage"), "city", table(2).get("city"));
    assertThat(SavedModel.load(folder.resolve("model")).call(inputs).get("churned").toFloatArray())
        .containsExactly(run.model.call(inputs).get("churned").toFloatArray(), within(1e-5f));
  }

  @Test
  void logsEachEpochForTensorBoard() throws IOException {
    var run = new Run(1);
    List<Progress> history = run.fit(run.trainer.withTensorBoard(folder), 2);
    assertThat(logged("train", "epoch_auc"))
        .containsExactly("1 " + score(history, 0, "auc"), "2 " + score(history, 1, "auc"));
    assertThat(logged("validation", "epoch_loss")).endsWith("2 " + score(history, 1, "val_loss"));
    assertThat(logged("train", "epoch_learning_rate")).containsExactly("1 0.05", "2 0.05");
  }

  private static float score(List<Progress> history, int epoch, String name) {
    return history.get(epoch).means().get(name).floatValue();
  }

  private List<String> logged(String run, String tag) throws IOException {
    List<String> points = new ArrayList<>();
    try (var files = Files.list(folder.resolve(run));
        var reader = RecordReader.open(files.findFirst().orElseThrow())) {
      for (byte[] bytes = reader.next(); bytes != null; bytes = reader.next()) {
        Event event = Event.parseFrom(bytes);
        event.getSummary().getValueList().stream()
            .filter(value -> value.getTag().equals(tag))
            .forEach(value -> points.add(event.getStep() + " " + value.getSimpleValue()));
      }
    }
    return points;
  }

  private static Trainer identity(Loss loss) {
    return Trainer.of(Layer.of(x -> x), loss, Optimizer.sgd(1));
  }

  @Test
  void scoresOfAPassDoNotDependOnItsBatches() {
    var all = new Batch(Tf.tensor(-2f, 1f, 3f, -1f, 2f), Tf.tensor(0, 0, 1, 1, 1));
    Trainer trainer =
        identity(Loss.binaryCrossEntropy())
            .withScore("auc", Score.auc())
            .withScore("precision", Score.precision(0.8))
            .withScore("recall", Score.recall());
    for (int size : new int[] {1, 5}) {
      assertThat(trainer.evaluate(all.split(size)))
          .containsEntry("auc", 5 / 6.0)
          .containsEntry("precision", 1.0)
          .containsEntry("recall", 2 / 3.0);
    }
    assertThat(Score.auc().of(all.labels(), all.inputs()).toDouble()).isEqualTo(5 / 6.0);
    assertThat(Score.auc().of(Tf.ones(5), all.inputs()).toDouble()).isZero();
  }

  @Test
  void aLayerTakesWeightsForExamplesOrForSteps() {
    Tensor x = Tf.tensor(new float[][] {{1, 2}, {3, 4}});
    Trainer trainer = identity(Loss.meanOf((labels, output) -> output.sub(labels).abs()));
    assertThat(trainer.evaluate(Dataset.tensorSlices(x, Tf.zerosLike(x), Tf.tensor(2, 0)).batch(2)))
        .containsEntry("loss", 1.5);
    var perStep = Map.of("x", x, "y", Tf.zerosLike(x), "w", Tf.eye(2));
    assertThat(trainer.withSampleWeights("w").evaluate(NamedBatches.of(List.of(perStep))))
        .containsEntry("loss", 1.25);
  }

  @Test
  void saysWhatIsMissing() {
    var run = new Run(1);
    var batches = NamedBatches.split(table(1), 12);
    Trainer trainer = run.trainer;
    assertFails(
            INVALID_ARGUMENT,
            () -> trainer.evaluate(NamedBatches.split(Map.of("a", Tf.ones(2)), 2)))
        .hasMessageContainingAll("no labels for the output 'churned'", "[a]");
    assertFails(INVALID_ARGUMENT, () -> trainer.withSampleWeights("w").evaluate(batches))
        .hasMessageContaining("under 'w'");
    assertFails(INVALID_ARGUMENT, () -> trainer.withLossWeight("other", 2))
        .hasMessageContaining("[churned]");
    assertFails(
            INVALID_ARGUMENT,
            () -> trainer.withEarlyStopping(EarlyStopping.lowest("auc2", 1)).fit(batches, 1))
        .hasMessageContaining("[loss, auc, val_loss, val_auc]");
    assertFails(NOT_FOUND, () -> Model.of((in, _) -> Map.of("y", in.get("age"))).call(table(1)))
        .hasMessageContaining("'age'");
    assertFails(
            INVALID_ARGUMENT, () -> NamedBatches.split(Map.of("a", Tf.ones(2), "b", Tf.ones(3)), 2))
        .hasMessageContaining("same number of examples");

    var weighted =
        NamedBatches.split(Map.of("x", Tf.ones(2), "y", Tf.ones(2), "w", Tf.ones(2, 3)), 2);
    Trainer ofLambda = identity((labels, output) -> output.sub(labels).reduceMean());
    assertFails(INVALID_ARGUMENT, () -> ofLambda.evaluate(weighted))
        .hasMessageContaining("withSampleWeights");
    assertFails(INVALID_ARGUMENT, () -> ofLambda.withSampleWeights("w").evaluate(weighted))
        .hasMessageContaining("Loss.meanOf");
    assertFails(
            INVALID_ARGUMENT,
            () -> identity(Loss.meanSquaredError()).withSampleWeights("w").evaluate(weighted))
        .hasMessageContaining("[2, 3]");
  }
}
