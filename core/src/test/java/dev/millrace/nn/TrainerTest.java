package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.model.Checkpoint;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrainerTest {
  /** Sequences of five ids, labelled by whether the first is above the last. */
  private static Batch examples(int count) {
    Tensor ids = Rng.seeded(1).integers(0, 6, Shape.of(count, 5));
    return new Batch(ids, ids.slice(":, 0").greater(ids.slice(":, -1")).cast(DType.INT32));
  }

  /** A training run with every kind of state: slots, statistics, dropout and the order of data. */
  private static final class Run {
    final Layer model;
    final Trainer trainer;
    final Iterable<Batch> batches;
    final Checkpoint checkpoint;

    Run(long seed) {
      var nn = Layers.seeded(seed);
      model =
          nn.sequence(
              nn.embedding(6, 4),
              nn.flatten(),
              nn.dense(16),
              nn.batchNorm(0.8, 1e-3).then(Tensor::relu),
              nn.dropout(0.1),
              nn.dense(2));
      Optimizer adam =
          Optimizer.adamW(0.03, 0.01)
              .withSchedule(Schedule.cosine(60, 0.1).afterWarmUp(3))
              .withGlobalClipNorm(1);
      trainer =
          Trainer.of(model, Loss.sparseCrossEntropy(), adam)
              .withScore("accuracy", Score.accuracy())
              .withListener(_ -> {});
      Rng order = Rng.seeded(seed);
      batches = examples(200).shuffled(32, order);
      checkpoint = Checkpoint.of(Map.of("trainer", trainer, "order", order.state()));
    }
  }

  @Test
  void learns() {
    var run = new Run(1);
    List<Progress> history = run.trainer.fit(run.batches, 8);
    assertThat(history.getLast().means().get("loss"))
        .isLessThan(history.getFirst().means().get("loss"));
    assertThat(run.trainer.evaluate(examples(200).split(100)).get("accuracy")).isGreaterThan(0.95);
  }

  @Test
  void aResumedRunContinuesAsIfNeverStopped(@TempDir Path folder) {
    var whole = new Run(1);
    List<Progress> expected = whole.trainer.fit(whole.batches, 4).subList(2, 4);
    var stopped = new Run(1);
    stopped.trainer.fit(stopped.batches, 2);
    stopped.checkpoint.save(folder);

    var resumed = new Run(99);
    resumed.model.build(TensorSpec.of("ids", DType.INT32, -1, 5));
    resumed.checkpoint.restore(folder);
    List<Progress> actual = resumed.trainer.fit(resumed.batches, 4 - resumed.trainer.epochs());

    assertThat(actual)
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("elapsed")
        .isEqualTo(expected);
    assertThat(values(resumed.model)).isEqualTo(values(whole.model));
  }

  private static List<ByteBuffer> values(Layer model) {
    return model.variables().values().stream()
        .map(variable -> variable.value().toByteBuffer())
        .toList();
  }

  @Test
  void reportsEachStepAndEachEpoch() {
    var run = new Run(1);
    List<Progress> reports = new ArrayList<>();
    run.trainer.withListener(reports::add).fit(examples(10).split(6), 2);
    assertThat(reports).extracting(Progress::step).containsExactly(1L, 2L, 2L, 3L, 4L, 4L);
    assertThat(reports).extracting(Progress::examples).containsExactly(6L, 10L, 10L, 6L, 10L, 10L);
    assertThat(reports.getLast().toString())
        .matches("epoch 2 done, step 4: loss .*, accuracy .* \\(10 examples, .* s\\)");
  }

  @Test
  void evaluationWeighsExamplesAlikeAndChangesNothing() {
    var run = new Run(1);
    Double atOnce = run.trainer.evaluate(List.of(examples(10))).get("loss");
    List<ByteBuffer> before = values(run.model);
    assertThat(run.trainer.evaluate(examples(10).split(9)).get("loss"))
        .isCloseTo(atOnce, within(1e-6));
    assertThat(values(run.model)).isEqualTo(before);
  }

  @Test
  void tracesOnceForEachShapeOfBatch() {
    var traces = new AtomicInteger();
    Layer model =
        Layers.seeded(1)
            .dense(1)
            .then(y -> {
              traces.incrementAndGet();
              return y;
            });
    Iterable<Batch> batches =
        Batch.from(List.of(4, 4, 3), size -> new Batch(Tf.ones(size, 2), Tf.ones(size)));
    Trainer.of(model, Loss.meanSquaredError(), Optimizer.adam(0.1))
        .withListener(_ -> {})
        .fit(batches, 3);
    assertThat(traces).hasValue(2);
  }

  @Test
  void shufflingGivesEveryExampleOnceInANewOrder() {
    Iterable<Batch> batches =
        new Batch(Tf.range(20), Tf.range(20).neg()).shuffled(7, Rng.seeded(1));
    assertThat(order(batches))
        .containsExactlyInAnyOrder(Tf.range(20).toIntArray())
        .isNotEqualTo(order(batches));
    assertThat(batches).allMatch(batch -> batch.inputs().contentEquals(batch.labels().neg()));
  }

  private static int[] order(Iterable<Batch> batches) {
    return StreamSupport.stream(batches.spliterator(), false)
        .flatMapToInt(batch -> Arrays.stream(batch.inputs().toIntArray()))
        .toArray();
  }

  @Test
  void refusesWhatCannotBeTrained() {
    var run = new Run(1);
    Iterator<Batch> once = examples(4).split(4).iterator();
    assertFails(StatusCode.INVALID_ARGUMENT, () -> run.trainer.fit(() -> once, 2))
        .hasMessageContaining("no example");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> run.trainer.withScore("loss", Score.accuracy()));
    assertFails(
            StatusCode.INVALID_ARGUMENT,
            () -> run.trainer.withScore("all", (_, logits) -> logits).evaluate(run.batches))
        .hasMessageContaining("'all' must be a scalar");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> new Batch(Tf.ones(2), Tf.ones(3)));
  }
}
