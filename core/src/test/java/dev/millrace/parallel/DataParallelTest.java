package dev.millrace.parallel;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.model.Checkpoint;
import dev.millrace.nn.Layer;
import dev.millrace.nn.Layers;
import dev.millrace.nn.Optimizer;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class DataParallelTest {
  private final Context context = Context.builder().cpuDevices(3).build();
  private final DataParallel replicas =
      context.run(() -> DataParallel.over(Device.cpu(0), Device.cpu(1), Device.cpu(2)));

  /** An embedding, whose gradient is sparse, and a dense layer behind it. */
  private record Model(Variable table, Variable weights, Optimizer adam) {
    static Model create() {
      Rng rng = Rng.seeded(1);
      return new Model(
          Tf.variable(rng.normal(20, 4)), Tf.variable(rng.normal(4, 1)), Optimizer.adam(0.05));
    }

    Tensor loss(List<Tensor> batch) {
      return table
          .gather(batch.get(0))
          .tanh()
          .matmul(weights)
          .sub(batch.get(1))
          .square()
          .reduceMean();
    }

    Checkpoint checkpoint() {
      return Checkpoint.of(Map.of("table", table, "weights", weights, "adam", adam));
    }
  }

  @AfterEach
  void close() {
    context.close();
  }

  private static List<Tensor> batch(int seed, int rows) {
    Rng rng = Rng.seeded(seed);
    return List.of(rng.integers(0, 20, Shape.of(rows)), rng.normal(rows, 1));
  }

  private static void trainAlone(Model model, int steps, int rows) {
    for (int i = 0; i < steps; i++) {
      List<Tensor> batch = batch(i, rows);
      model.adam.minimize(() -> model.loss(batch), model.table, model.weights);
    }
  }

  private void assertMirrors(Variable mirrored, Variable expected) {
    List<Tensor> copies = replicas.copiesOf(mirrored);
    assertThat(copies).hasSize(3).allMatch(copies.getFirst()::contentEquals);
    assertThat(mirrored.value().toFloatArray())
        .containsExactly(expected.value().toFloatArray(), within(1e-4f));
  }

  @Test
  void reachesTheWeightsOfOneDeviceOnEvenAndUnevenShares() {
    for (int rows : new int[] {9, 7}) {
      Model alone = Model.create();
      Model mirrored = replicas.run(Model::create);
      TrainingStep step = replicas.step(mirrored::loss, mirrored.adam::apply);
      assertThat(step.call(batch(0, rows)).toFloat())
          .isCloseTo(alone.loss(batch(0, rows)).toFloat(), within(1e-5f));
      IntStream.range(1, 10).forEach(i -> step.call(batch(i, rows)));
      trainAlone(alone, 10, rows);
      context.run(() -> {
        assertMirrors(mirrored.table, alone.table);
        assertMirrors(mirrored.weights, alone.weights);
      });
      assertThat(step.traceCount()).isEqualTo(1);
    }
  }

  @Test
  void resumesFromACheckpoint(@TempDir Path folder) {
    Model alone = Model.create();
    trainAlone(alone, 6, 6);
    context.run(() -> {
      Model first = replicas.run(Model::create);
      TrainingStep before = replicas.step(first::loss, first.adam::apply);
      IntStream.range(0, 3).forEach(i -> before.call(batch(i, 6)));
      first.checkpoint().save(folder);

      Model second = replicas.run(Model::create);
      replicas.run(() -> second.checkpoint().restore(folder));
      TrainingStep after = replicas.step(second::loss, second.adam::apply);
      IntStream.range(second.adam.steps().toInt(), 6).forEach(i -> after.call(batch(i, 6)));
      assertMirrors(second.table, alone.table);
    });
  }

  @Test
  void layersThatTheFirstStepBuildsAreMirrored() {
    Supplier<Layer> network =
        () -> {
          Layers nn = Layers.seeded(3);
          return nn.sequence(nn.embedding(20, 3), nn.lstm(4), nn.layerNorm(), nn.dense(1));
        };
    Tensor words = Rng.seeded(1).integers(0, 20, Shape.of(7, 5));
    Tensor wanted = Rng.seeded(2).normal(7, 1);
    Layer alone = network.get();
    var _ = alone.call(words);
    Optimizer own = Optimizer.sgd(0.01, 0.9).withGlobalClipNorm(1);
    Layer mirrored = replicas.run(network);
    Optimizer shared = replicas.run(() -> Optimizer.sgd(0.01, 0.9).withGlobalClipNorm(1));
    TrainingStep step =
        replicas.step(
            in -> mirrored.call(in.get(0)).sub(in.get(1)).square().reduceMean(), shared::apply);
    for (int i = 0; i < 3; i++) {
      own.minimize(
          () -> alone.call(words).sub(wanted).square().reduceMean(), alone.trainableVariables());
      step.call(words, wanted);
    }
    assertThat(mirrored.variables())
        .isNotEmpty()
        .allSatisfy((name, variable) ->
            context.run(() ->
                assertMirrors(variable, Objects.requireNonNull(alone.variables().get(name)))));
  }

  @Test
  void replicasStartAlikeFromAStatefulRandomOp() {
    Variable w =
        replicas.run(() -> Tf.variable(Raw.randomUniform(tensor(new int[] {4}), DType.FLOAT32)));
    replicas
        .step(
            in -> in.getFirst().mul(w).reduceMean(), replicas.run(() -> Optimizer.sgd(0.1))::apply)
        .call(Tf.ones(3, 4));
    List<Tensor> copies = replicas.copiesOf(w);
    assertThat(copies).allMatch(copies.getFirst()::contentEquals);
  }

  @Test
  void badBatchesAndVariablesAreRefused() {
    Model mirrored = replicas.run(Model::create);
    Model ordinary = Model.create();
    TrainingStep step = replicas.step(mirrored::loss, mirrored.adam::apply);
    assertThatThrownBy(() -> step.call(batch(0, 2))).hasMessageContaining("2 rows");
    assertThatThrownBy(() -> step.call(Tf.zeros(4), Tf.zeros(5)))
        .hasMessageContaining("same number of rows");
    assertThatThrownBy(() -> replicas.step(ordinary::loss, mirrored.adam::apply).call(batch(0, 3)))
        .hasMessageContaining("not mirrored");
    assertThatThrownBy(() -> replicas.step(mirrored::loss, ordinary.adam::apply).call(batch(0, 3)))
        .hasMessageContaining("inside run()");
  }
}
