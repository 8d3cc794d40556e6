package dev.millrace.features;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.data.Dataset;
import dev.millrace.model.Checkpoint;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.EarlyStopping;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Loss;
import dev.millrace.nn.Model;
import dev.millrace.nn.Optimizer;
import dev.millrace.nn.Trainer;
import dev.millrace.types.DType;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What features have learned is saved also if only a function uses them. */
class FeaturesInFunctionsTest {
  private static final float NAN = Float.NaN;
  private static final Dataset ROWS =
      Dataset.tensorSlices(
          Map.of(
              "plan", tensor("a", "a", "b", "c"),
              "age", tensor(1f, NAN, 3f, 4f),
              "fee", tensor(1f, 2f, 3f, 5f),
              "left", tensor(1f, 1f, 0f, 0f)));

  /** Gives vectors as wide as those of ROWS, but with other indices, and gaps in another column. */
  private static final Dataset LATER_ROWS =
      Dataset.tensorSlices(
          Map.of(
              "plan", tensor("c", "c", "a", "b"),
              "age", tensor(1f, 2f, 3f, 9f),
              "fee", tensor(NAN, 2f, 3f, 1f)));

  private static final Map<String, Tensor> NEW_ROWS =
      Map.of("plan", tensor("a", "c", "z"), "age", tensor(NAN, 1f, 2f), "fee", tensor(1f, NAN, 2f));
  private static final Tensor WORDS = tensor("a", "b", "z");
  private static final TensorSpec SPEC = TensorSpec.of("words", DType.STRING, -1);

  @TempDir Path folder;

  private static Features features() {
    return Features.seeded(1)
        .categories("plan")
        .numbers("age", "fee")
        .oneHot("age", Buckets.quantiles(2));
  }

  private static Model model(Features features) {
    Layer dense = Layers.seeded(1).dense(1);
    return Model.of((columns, _) -> Map.of("left", dense.call(features.call(columns))));
  }

  private static Trainer trainer(Model model) {
    return Trainer.of(model, Map.of("left", Loss.binaryCrossEntropy()), Optimizer.adam(0.1))
        .withEarlyStopping(EarlyStopping.lowest("loss", 2))
        .withListener(_ -> {});
  }

  private static float[] scores(Model model) {
    return model.call(NEW_ROWS).get("left").toFloatArray();
  }

  @Test
  void aRestoreReplacesWhatWasLearnedFromOtherData() {
    Model trained = model(features().adapt(ROWS));
    Trainer first = trainer(trained);
    first.fit(ROWS.batch(4), 3);
    Path saved = Checkpoint.of(Map.of("trainer", first)).save(folder);

    Features features = features().adapt(LATER_ROWS);
    Model model = model(features);
    Trainer second = trainer(model);
    model.trace(features.inputs());
    Checkpoint.of(Map.of("trainer", second)).restore(saved);
    assertThat(scores(model)).containsExactly(scores(trained));

    SavedModel.save(folder.resolve("model"), model.trace(features.inputs()));
    assertThat(SavedModel.load(folder.resolve("model")).call(NEW_ROWS).get("left").toFloatArray())
        .containsExactly(scores(trained), within(1e-6f));
    first.fit(ROWS.batch(4), 2);
    second.fit(ROWS.batch(4), 2);
    assertThat(scores(model)).containsExactly(scores(trained));
  }

  @Test
  void featuresThatTheCheckpointListsNeedNoAdapting() {
    Features adapted = features().adapt(ROWS);
    Model trained = model(adapted);
    trainer(trained).fit(ROWS.batch(4), 2);
    Path saved = Checkpoint.of(Map.of("model", trained, "features", adapted)).save(folder);

    Features features = features();
    Model model = model(features);
    assertFails(FAILED_PRECONDITION, () -> model.trace(features.inputs()))
        .hasMessageContaining("a checkpoint that lists it");
    Checkpoint checkpoint = Checkpoint.of(Map.of("model", model, "features", features));
    checkpoint.restorePartial(saved);
    model.trace(features.inputs());
    checkpoint.restore(saved);
    assertThat(scores(model)).containsExactly(scores(trained));
  }

  @Test
  void aTableIsFoundHoweverAFunctionReachesIt() {
    List<Function<Vocabulary, Layer>> ways =
        List.of(
            words -> Layer.of(words::call),
            words -> Layer.of(Layer.of(words::call)::call),
            words -> Layer.of(Tf.function((Tensor x) -> words.call(x))::call),
            words ->
                Layer.of(
                    x -> Tf.cond(Tf.size(x).greater(0), () -> words.call(x), () -> words.call(x))),
            words -> {
              Path export = folder.resolve("export" + words.values().toTextArray()[1]);
              SavedModel.save(export, Tf.function((Tensor x) -> words.call(x)).trace(SPEC));
              SavedModel loaded = SavedModel.load(export);
              return Layer.of(loaded).then(ids -> ids.add(loaded.call(tensor("x", "y", "z"))));
            });
    for (Function<Vocabulary, Layer> way : ways) {
      Layer first = way.apply(Vocabulary.of("a", "b"));
      assertThat(first.call(WORDS).toLongArray()).containsExactly(1, 2, 0);
      first.build(SPEC);
      Path saved = Checkpoint.of(Map.of("layer", first)).save(folder);

      Layer second = way.apply(Vocabulary.of("b", "a"));
      Checkpoint checkpoint = Checkpoint.of(Map.of("layer", second));
      second.build(SPEC);
      checkpoint.restore(saved);
      assertThat(second.call(WORDS).toLongArray()).containsExactly(1, 2, 0);
    }
  }

  @Test
  void aRestoreBeforeTheTableIsFoundIsRefused() {
    Layer first = Layer.of(Vocabulary.of("a", "b")::call);
    first.build(SPEC);
    Path saved = Checkpoint.of(Map.of("layer", first)).save(folder);
    Layer second = Layer.of(Vocabulary.of("b", "a")::call);
    assertFails(INVALID_ARGUMENT, () -> Checkpoint.of(Map.of("layer", second)).restore(saved))
        .hasMessageContainingAll("table_0", "calling the model once");
  }

  @Test
  void theTableOfAMaskIsSaved() {
    Tensor sentence = tensor(new String[][] {{"a", "b"}});
    var nn = Layers.seeded(1);
    Layer reader = nn.sequence(Vocabulary.of("a", "b"), nn.embedding(3, 2), nn.lstm(2));
    Vocabulary known = Vocabulary.of("a");
    Layer first = reader.withMask(words -> known.call(words).notEqual(0));
    assertThat(first.call(sentence).toFloatArray())
        .containsExactly(reader.call(tensor(new String[][] {{"a"}})).toFloatArray(), within(1e-7f));
    Path saved = Checkpoint.of(Map.of("layer", first)).save(folder);

    Vocabulary other = Vocabulary.of("b");
    Layer second = reader.withMask(words -> other.call(words).notEqual(0));
    var _ = second.call(sentence);
    Checkpoint.of(Map.of("layer", second)).restore(saved);
    assertThat(second.call(sentence).toFloatArray()).isEqualTo(first.call(sentence).toFloatArray());
  }
}
