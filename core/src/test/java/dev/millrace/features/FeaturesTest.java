package dev.millrace.features;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.data.Dataset;
import dev.millrace.model.Checkpoint;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.EarlyStopping;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Model;
import dev.millrace.nn.Optimizer;
import dev.millrace.nn.Trainer;
import dev.millrace.types.DType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FeaturesTest {
  private static final float NAN = Float.NaN;
  private static final Dataset ROWS =
      Dataset.tensorSlices(
          Map.of(
              "age", tensor(20f, 40f, NAN, 20f, 40f),
              "Monthly Fee", tensor(5f, 5f, 5f, 5f, 5f),
              "plan", tensor("a", "b", "", "a", "a"),
              "shop", tensor(7L, 8L, 8L, -1L, 9L),
              "left", tensor(1f, 0f, 0f, 1f, 0f)));
  private static final Map<String, Tensor> NEW_ROWS =
      Map.of(
          "age", tensor(40f, NAN, 10f),
          "Monthly Fee", tensor(5f, NAN, 900f),
          "plan", tensor("b", "", "unseen"),
          "shop", tensor(8L, -1L, 1234L));

  @TempDir Path folder;

  private static Features everyKind() {
    return Features.seeded(1)
        .numbers("age", "Monthly Fee")
        .categories("plan")
        .oneHot("age", Buckets.quantiles(2))
        .oneHot("shop", Hashing.ofIds(5))
        .embedded("shop", Vocabulary.ofIds(), 2);
  }

  private static Model model(Features features) {
    return features.into("left", Layers.seeded(2).dense(1));
  }

  private static Trainer trainer(Model model) {
    return Trainer.of(model, Map.of("left", Loss.binaryCrossEntropy()), Optimizer.adam(0.1))
        .withEarlyStopping(EarlyStopping.lowest("loss", 9))
        .withListener(_ -> {});
  }

  private static float[] scores(Model model) {
    return model.call(NEW_ROWS).get("left").toFloatArray();
  }

  @Test
  void partsAreJoinedInOrder() {
    Features features =
        Features.seeded(1)
            .numbers("age", "Monthly Fee")
            .categories("plan")
            .oneHot("age", Buckets.at(30))
            .adapt(ROWS);
    assertThat(features.call(NEW_ROWS).add(0).toArray(float[][].class))
        .isDeepEqualTo(
            new float[][] {
              {1, 0, 0, 0, 0, 1, 0, 1, 0},
              {0, 1, 0, 1, 0, 0, 0, 0, 1},
              {-2, 0, 0, 1, 0, 0, 1, 0, 0}
            });
  }

  @Test
  void allColumnsAdaptInOnePass() {
    Variable reads = Tf.variable(tensor(0));
    Dataset counted =
        ROWS.map(row -> {
          reads.assignAdd(1);
          return row;
        });
    everyKind().adapt(counted).adapt(counted);
    assertThat(reads.value().toInt()).isEqualTo(5);
  }

  @Test
  void aSharedLayerLearnsFromAllItsColumns() {
    Vocabulary places = Vocabulary.ofStrings();
    Features.seeded(1)
        .oneHot("from", places)
        .oneHot("to", places)
        .adapt(Dataset.tensorSlices(Map.of("from", tensor("x", "y"), "to", tensor("z", "x"))));
    assertThat(places.values().toTextArray()).containsExactly("[UNK]", "x", "z", "y");
  }

  @Test
  void theExportTakesRawColumns() {
    Features features = everyKind().adapt(ROWS.batch(2));
    Model model = model(features);
    model.trace(features.inputs());
    List<Tensor> before = model.trainableVariables().stream().map(Variable::value).toList();
    trainer(model).fit(ROWS.batch(3), 3);
    assertThat(model.trainableVariables())
        .hasSize(3)
        .noneMatch(variable -> before.stream().anyMatch(variable.value()::contentEquals));

    SavedModel.save(folder.resolve("model"), model.trace(features.inputs()));
    SavedModel loaded = SavedModel.load(folder.resolve("model"));
    Tensor scores = loaded.call(NEW_ROWS).get("left");
    assertThat(scores.isFinite().reduceAll().toBoolean()).isTrue();
    assertThat(scores.toFloatArray()).containsExactly(scores(model), within(1e-6f));
    assertThat(loaded.signature().whyNotBatchable(NEW_ROWS)).isEmpty();
  }

  @Test
  void aCheckpointTakesThePlaceOfAdapting() {
    Model trained = model(everyKind().adapt(ROWS));
    Trainer first = trainer(trained);
    first.fit(ROWS.batch(3), 2);
    Path saved = Checkpoint.of(Map.of("trainer", first)).save(folder);

    Features features = everyKind();
    Model model = model(features);
    Trainer second = trainer(model);
    Checkpoint checkpoint = Checkpoint.of(Map.of("trainer", second));
    checkpoint.restorePartial(saved);
    model.trace(features.inputs());
    checkpoint.restore(saved);
    assertThat(scores(model)).containsExactly(scores(trained));
    first.fit(ROWS.batch(3), 1);
    second.fit(ROWS.batch(3), 1);
    assertThat(scores(model)).containsExactly(scores(trained));
  }

  @Test
  void aFailedPassChangesNoLayer() {
    Vocabulary plans = Vocabulary.ofStrings();
    Features features = Features.seeded(1).oneHot("plan", plans).categories("age");
    assertFails(INVALID_ARGUMENT, () -> features.adapt(ROWS))
        .hasMessageContainingAll("Column 'age'", "takes strings", "float32");
    assertThat(plans.isAdapted()).isFalse();
  }

  @Test
  void mistakesNameTheColumn() {
    assertFails(FAILED_PRECONDITION, () -> everyKind().call(NEW_ROWS))
        .hasMessageContainingAll("Column 'age'", "not been adapted");
    assertFails(NOT_FOUND, () -> everyKind().numbers("height").adapt(ROWS))
        .hasMessageContaining("no column 'height'");
    assertFails(INVALID_ARGUMENT, () -> everyKind().categories("age"))
        .hasMessageContaining("both float32 and string");
    Features ages = Features.seeded(1).numbers("age").adapt(ROWS);
    assertFails(INVALID_ARGUMENT, () -> ages.call(Map.of("age", tensor(1f))))
        .hasMessageContainingAll("Column 'age'", "batched");
    assertThat(ages.call(Map.of("age", Tf.ones(DType.INT32, 4, 1))).shape().dims())
        .containsExactly(4, 2);
  }
}
