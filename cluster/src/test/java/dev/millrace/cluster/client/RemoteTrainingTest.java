package dev.millrace.cluster.client;

import static dev.millrace.cluster.client.LocalWorkers.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Context;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.model.Checkpoint;
import dev.millrace.nn.Optimizer;
import dev.millrace.parallel.DataParallel;
import dev.millrace.parallel.TrainingStep;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Task 1 is a real process, and task 0 a worker in this one. */
@Timeout(180)
class RemoteTrainingTest {
  private static final int STEPS = 12;

  private record Model(Variable weights, Optimizer adam) {
    static Model create() {
      return new Model(Tf.variable(Rng.seeded(1).normal(4, 2)), Optimizer.adam(0.05));
    }

    Tensor loss(List<Tensor> batch) {
      return batch.get(0).matmul(weights).tanh().sub(batch.get(1)).square().reduceMean();
    }

    Checkpoint checkpoint() {
      return Checkpoint.of(Map.of("weights", weights, "adam", adam));
    }
  }

  /** A model on both workers, as the folder's latest checkpoint has it. */
  private record Training(DataParallel replicas, Model model, TrainingStep step) {
    static Training resume(Path folder) {
      var replicas = DataParallel.over(task(0), task(1));
      Model model = replicas.run(Model::create);
      replicas.run(() -> Checkpoint.latest(folder).ifPresent(model.checkpoint()::restore));
      return new Training(replicas, model, replicas.step(model::loss, model.adam::apply));
    }

    void trainUntil(int steps) {
      IntStream.range(model.adam.steps().toInt(), steps).forEach(i -> step.call(batch(i)));
    }
  }

  private static List<Tensor> batch(int step) {
    return Context.getDefault()
        .run(() -> {
          Rng rng = Rng.seeded(step);
          return List.of(rng.normal(7, 4), rng.normal(7, 2));
        });
  }

  @Test
  void trainingResumesFromItsCheckpointAfterAWorkerIsKilledAndReplaced(@TempDir Path folder)
      throws IOException {
    Model alone = Model.create();
    IntStream.range(0, STEPS)
        .mapToObj(RemoteTrainingTest::batch)
        .forEach(batch -> alone.adam.minimize(() -> alone.loss(batch), alone.weights));
    float[] expected = alone.weights.value().toFloatArray();

    try (var workers = new LocalWorkers(1);
        var process = WorkerProcess.millrace(1)) {
      ClusterDefinition definition = workers.definition().with("worker", 1, process.address());
      Cluster cluster = Cluster.builder().context(workers.context(false)).connect(definition);
      cluster
          .context()
          .run(() -> {
            Training first = Training.resume(folder);
            first.trainUntil(5);
            first.model.checkpoint().save(folder);
            first.trainUntil(7);

            process.kill();
            assertThatThrownBy(() -> first.step.call(batch(7)))
                .hasMessageContaining("task:1")
                .isInstanceOfSatisfying(
                    MillraceException.class,
                    e -> assertThat(e.code()).isEqualTo(StatusCode.UNAVAILABLE));
            process.restart();
            cluster.update(definition);

            Training second = Training.resume(folder);
            assertThat(second.model.adam.steps().toInt()).isEqualTo(5);
            second.trainUntil(STEPS);
            assertThat(second.replicas.copiesOf(second.model.weights))
                .hasSize(2)
                .allSatisfy(copy ->
                    assertThat(copy.toFloatArray()).containsExactly(expected, within(1e-5f)));
          });
    }
  }
}
