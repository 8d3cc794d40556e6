package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.model.Checkpoint;
import dev.millrace.model.SavedModel;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FreezingTest {
  private final Layers nn = Layers.seeded(1);

  @TempDir Path folder;

  private static List<Batch> batches(long width) {
    Tensor x = Rng.seeded(1).normal(8, width);
    return List.of(new Batch(x, x.reduceSum(1)));
  }

  private static Trainer trainer(Layer model) {
    return Trainer.of(model, Loss.meanSquaredError(), Optimizer.adam(0.1)).withListener(_ -> {});
  }

  private static List<ByteBuffer> values(Collection<Variable> variables) {
    return variables.stream().map(variable -> variable.value().toByteBuffer()).toList();
  }

  private static List<ByteBuffer> values(Layer layer) {
    return values(layer.variables().values());
  }

  @Test
  void aFrozenPartRunsAsInInferenceFromItsFirstCall() {
    Layer base = nn.sequence(nn.dense(4), nn.batchNorm(), nn.dropout(0.5));
    Layer head = nn.dense(1);
    Model model =
        Model.of((in, training) -> Map.of("y", head.call(base.call(in.get("0"), training))));
    Trainer trainer =
        Trainer.of(model, Map.of("y", Loss.meanSquaredError()), Optimizer.sgd(0))
            .withListener(_ -> {});
    double frozen = trainer.withFrozen(base).fit(batches(2), 1).getFirst().means().get("loss");
    assertThat(frozen).isCloseTo(trainer.evaluate(batches(2)).get("loss"), within(1e-5));
    assertThat(model.variables().values()).containsAll(base.variables().values());
    assertThat(trainer.fit(batches(2), 1).getFirst().means().get("loss"))
        .isNotCloseTo(frozen, within(1e-3));
  }

  @Test
  void aPartOfAFrozenModelCanBeUnfrozen() {
    Layer low = nn.sequence(nn.dense(4), nn.batchNorm());
    Layer norm = nn.batchNorm();
    Layer model = nn.sequence(low, nn.sequence(norm, nn.dense(1)));
    Trainer trainer = trainer(model).withFrozen(model).withUnfrozen(norm);
    trainer.fit(batches(2), 1);
    List<ByteBuffer> before = values(low);
    assertThat(norm.variables().get("moving_variance").value().toFloatArray()).doesNotContain(1f);
    trainer.fit(batches(2), 1);
    assertThat(values(low)).isEqualTo(before);
  }

  @Test
  void aFrozenLayerOfYourOwnIsToldThatItDoesNotTrain() {
    record Told(List<Boolean> modes, Map<String, ?> children) implements Layer {
      @Override
      public Tensor call(Operand input, boolean training) {
        modes.add(training);
        return input.asTensor();
      }
    }
    var own = new Told(new ArrayList<>(), Map.of());
    trainer(nn.sequence(own, nn.dense(1))).withFrozen(own).fit(batches(2), 1);
    assertThat(own.modes).endsWith(false);
  }

  @Test
  void noGradientPassesThroughAFrozenFirstPart() {
    Layer base = nn.dense(2).then(x -> Raw.preventGradient(x));
    Trainer trainer = trainer(nn.sequence(base, nn.dense(1)));
    assertThat(trainer.withFrozen(base).fit(batches(2), 1)).hasSize(1);
    assertFails(StatusCode.NOT_FOUND, () -> trainer.fit(batches(2), 1));
  }

  @Test
  void aLoadedModelIsFrozenThenTrainedThenCheckpointedAndExported() {
    Path path = Fixtures.path("objects/tf_keras");
    SavedModel saved = SavedModel.load(path);
    long width = saved.signature().inputs().getFirst().shape().size(1);
    List<Batch> batches = batches(width);
    Layer base = Layer.of(saved);
    Layer model = nn.sequence(base, nn.dense(1));
    List<ByteBuffer> before = values(base);
    Trainer trainer = trainer(model).withFrozen(saved);
    trainer.fit(batches, 2);
    assertThat(values(base)).isEqualTo(before);

    List<Variable> statistics = new ArrayList<>(base.variables().values());
    statistics.removeAll(base.trainableVariables());
    List<ByteBuffer> kept = values(statistics);
    trainer.withUnfrozen(base.trainableVariables()).fit(batches, 1);
    assertThat(values(statistics)).isNotEmpty().isEqualTo(kept);

    Trainer unfrozen = trainer.withUnfrozen(base).withOptimizer(Optimizer.adam(0.01));
    unfrozen.fit(batches, 1);
    // The moving statistics too, since this model was saved for training.
    assertThat(values(base)).doesNotContainAnyElementsOf(before);

    Tensor x = batches.getFirst().inputs();
    float[] expected = model.call(x).toFloatArray();
    var spec = TensorSpec.of("x", DType.FLOAT32, -1, width);
    SavedModel.save(
        folder.resolve("model"), Tf.function((Tensor in) -> model.call(in)).trace(spec));
    assertThat(SavedModel.load(folder.resolve("model")).call(x).toFloatArray())
        .containsExactly(expected, within(1e-5f));

    Checkpoint.of(Map.of("trainer", unfrozen)).save(folder);
    Layer again = nn.sequence(Layer.of(SavedModel.load(path)), nn.dense(1));
    again.build(spec);
    Checkpoint.of(Map.of("trainer", trainer(again))).restore(folder);
    assertThat(again.call(x).toFloatArray()).containsExactly(expected);
  }

  @Test
  void someVariablesOfALoadedModelAreUnfrozenButNotThoseThatPythonFroze() {
    SavedModel saved = SavedModel.load(Fixtures.path("frozen_layers/keras_3"));
    Layer base = Layer.of(saved);
    List<Variable> all = List.copyOf(saved.variables().values());
    List<ByteBuffer> before = values(all);
    trainer(nn.sequence(base, nn.dense(1)))
        .withFrozen(base)
        .withUnfrozen(all.subList(0, 3))
        .fit(batches(2), 1);
    assertThat(all)
        .filteredOn(each -> !each.value().toByteBuffer().equals(before.get(all.indexOf(each))))
        .extracting(Variable::name)
        .containsExactly("net/head/kernel");
  }

  @Test
  void aModelWithTwoOutputsIsNoLayer() {
    var both = Tf.function((Tensor x) -> Map.of("a", x, "b", x.neg()));
    SavedModel.save(folder.resolve("m"), both.trace(TensorSpec.of("x", DType.FLOAT32, -1)));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Layer.of(SavedModel.load(folder.resolve("m"))))
        .hasMessageContaining("Model.of");
  }
}
