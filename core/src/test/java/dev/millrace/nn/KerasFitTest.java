package dev.millrace.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.data.Dataset;
import dev.millrace.data.Element;
import dev.millrace.model.CheckpointReader;
import dev.millrace.testing.Fixtures;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repeats the fits that tools/write_training_fixtures.py recorded. */
class KerasFitTest {
  private static final CheckpointReader KERAS =
      CheckpointReader.open(Fixtures.path("training/fits"));

  private record Network(Map<String, Layer> children, List<String> heads) implements Model {
    @Override
    public Map<String, Tensor> call(Map<String, Tensor> inputs, boolean training) {
      Tensor city = children.get("cities").call(inputs.get("city"));
      Tensor hidden = children.get("hidden").call(Tf.concat(List.of(inputs.get("usage"), city), 1));
      Tensor shared = children.get("norm").call(hidden, training);
      return heads.stream()
          .collect(Collectors.toMap(head -> head, head -> children.get(head).call(shared)));
    }
  }

  private static Network network(String run, String... heads) {
    var nn = Layers.seeded(1);
    Map<String, Layer> layers = new HashMap<>();
    layers.put("cities", nn.embedding(4, 2));
    layers.put("hidden", nn.dense(8).then(Tensor::tanh));
    layers.put("norm", nn.batchNorm(0.8, 1e-3));
    Stream.of(heads).forEach(head -> layers.put(head, nn.dense(head.equals("plan") ? 3 : 1)));
    var model = new Network(layers, List.of(heads));
    var _ = model.call(table("train"));
    eachWeight(model, run + "/first/", Variable::assign);
    return model;
  }

  private static void eachWeight(Model model, String folder, BiConsumer<Variable, Tensor> action) {
    model
        .variables()
        .forEach((path, variable) -> action.accept(variable, KERAS.read(folder + path)));
  }

  private static Map<String, Tensor> table(String part) {
    return Stream.of("usage", "city", "churned", "plan", "weight")
        .collect(Collectors.toMap(name -> name, name -> KERAS.read(part + "/" + name)));
  }

  private static NamedBatches batches(String part) {
    return NamedBatches.split(table(part), 16);
  }

  private static void assertMatches(String run, Model model, List<Progress> history) {
    String folder = run + "/scores/";
    List<String> names =
        KERAS.tensors().stream()
            .filter(spec -> spec.name().startsWith(folder))
            .map(spec -> spec.name().substring(folder.length()))
            .toList();
    assertThat(history.getLast().means()).containsOnlyKeys(names);
    for (String name : names) {
      assertThat(history.stream().mapToDouble(epoch -> epoch.means().get(name)).toArray())
          .as(name)
          .containsExactly(KERAS.read(folder + name).toDoubleArray(), within(2e-5));
    }
    eachWeight(
        model,
        run + "/last/",
        (variable, expected) ->
            assertThat(variable.value().toFloatArray())
                .as(variable.name())
                .containsExactly(expected.toFloatArray(), within(2e-5f)));
  }

  private static Trainer churn(Model model, double rate) {
    return Trainer.of(model, Map.of("churned", Loss.binaryCrossEntropy()), Optimizer.sgd(rate))
        .withListener(_ -> {});
  }

  private static Dataset tuples(String part) {
    return Dataset.tensorSlices(table(part))
        .batch(16)
        .map(e ->
            Element.of(
                List.of(
                    Map.of("usage", e.get("usage"), "city", e.get("city")),
                    Map.of("churned", e.get("churned"), "plan", e.get("plan")),
                    e.get("weight"))));
  }

  @ParameterizedTest
  @ValueSource(strings = {"memory", "named", "tuples"})
  void twoOutputsWithSampleWeightsAndScores(String source) {
    Model model = network("two", "churned", "plan");
    var losses = Map.of("churned", Loss.binaryCrossEntropy(), "plan", Loss.sparseCrossEntropy());
    Trainer trainer =
        Trainer.of(model, losses, Optimizer.sgd(0.3))
            .withLossWeight("plan", 0.4)
            .withScore("churned", "auc", Score.auc())
            .withScore("churned", "precision", Score.precision())
            .withScore("churned", "recall", Score.recall(0.3))
            .withScore("churned", "wauc", Score.auc().weighted())
            .withScore("plan", "accuracy", Score.accuracy())
            .withScore("plan", "waccuracy", Score.accuracy().weighted())
            .withListener(_ -> {});
    Trainer named = trainer.withSampleWeights("weight");
    List<Progress> history =
        switch (source) {
          case "memory" -> named.withValidation(batches("test")).fit(batches("train"), 3);
          case "named" ->
              named
                  .withValidation(Dataset.tensorSlices(table("test")).batch(7))
                  .fit(Dataset.tensorSlices(table("train")).batch(16), 3);
          default -> trainer.withValidation(tuples("test")).fit(tuples("train"), 3);
        };
    assertMatches("two", model, history);
  }

  @Test
  void classWeightsCountOnlyInTraining() {
    Model model = network("classes", "plan");
    List<Progress> history =
        Trainer.of(model, Map.of("plan", Loss.sparseCrossEntropy()), Optimizer.sgd(0.3))
            .withClassWeights(0.5, 3)
            .withValidation(batches("test"))
            .withListener(_ -> {})
            .fit(batches("train"), 3);
    assertMatches("classes", model, history);
  }

  @Test
  void classWeightsTakeOneHotLabels() {
    Model model = network("classes", "plan");
    Map<String, Tensor> train = new HashMap<>(table("train"));
    train.put("plan", Tf.eye(3).gather(train.get("plan")));
    List<Progress> history =
        Trainer.of(model, Map.of("plan", Loss.crossEntropy()), Optimizer.sgd(0.3))
            .withClassWeights(0.5, 3)
            .withListener(_ -> {})
            .fit(NamedBatches.split(train, 16), 3);
    assertThat(history.getLast().means().get("loss"))
        .isCloseTo(KERAS.read("classes/scores/loss").toDoubleArray()[2], within(2e-5));
  }

  @Test
  void earlyStoppingEndsAtTheSameEpochWithTheBestWeightsAndStatistics() {
    Model model = network("early", "churned");
    List<Progress> history =
        churn(model, 0.5)
            .withValidation(batches("test"))
            .withEarlyStopping(EarlyStopping.lowest("val_loss", 3))
            .fit(batches("train"), 40);
    assertThat(history).hasSizeBetween(4, 39);
    assertMatches("early", model, history);
  }

  @Test
  void freezingAndThenUnfreezing() {
    Network model = network("frozen", "churned");
    Layer hidden = model.children.get("hidden");
    Layer norm = model.children.get("norm");
    Trainer frozen = churn(model, 0.3).withFrozen(hidden).withFrozen(norm);
    assertMatches("frozen", model, frozen.fit(batches("train"), 2));
    Trainer unfrozen = frozen.withUnfrozen(model).withOptimizer(Optimizer.sgd(0.1));
    assertMatches("unfrozen", model, unfrozen.fit(batches("train"), 2));
    assertThat(unfrozen.epochs()).isEqualTo(4);
  }
}
