package dev.millrace.serving;

import static dev.millrace.Tf.tensor;
import static dev.millrace.serving.BusyRepository.measured;
import static dev.millrace.serving.Models.assertFails;
import static dev.millrace.serving.Models.row;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static java.util.function.UnaryOperator.identity;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class BatchingTest {
  @TempDir private Path folder;

  private static List<CompletableFuture<Tensor>> together(
      BusyRepository busy, ServedModel model, Tensor... inputs) {
    var _ = busy.gate.shut();
    List<CompletableFuture<Tensor>> calls = Stream.of(inputs).map(model::callAsync).toList();
    busy.gate.open();
    return calls;
  }

  private static List<float[]> values(List<CompletableFuture<Tensor>> calls) {
    return calls.stream().map(call -> call.join().toFloatArray()).toList();
  }

  @Test
  void waitingCallsOfOneShapeRunAsOneAndEachGetsItsRows() {
    try (var busy = new BusyRepository(folder, identity(), Batching.automatic())) {
      Tensor twoRows = tensor(new float[][] {{3, 4}, {5, 6}});
      var calls = together(busy, busy.measured(), row(1, 2), row(9), twoRows, row(7, 8));
      assertThat(values(calls))
          .containsExactly(
              new float[] {2, 4},
              new float[] {18},
              new float[] {6, 8, 10, 12},
              new float[] {14, 16});
      assertThat(calls.get(2).join().shape()).isEqualTo(Shape.of(2, 2));
      assertThat(busy.batches().max()).isEqualTo(4);
    }
  }

  @Test
  void aBatchKeepsToItsLimit() {
    try (var busy = new BusyRepository(folder, identity(), Batching.upTo(3))) {
      var calls =
          together(busy, busy.measured(), row(1), row(2), row(3), row(4), row(5), row(6), row(7));
      assertThat(values(calls))
          .extracting(values -> values[0])
          .containsExactly(2f, 4f, 6f, 8f, 10f, 12f, 14f);
      assertThat(busy.batches().max()).isBetween(2.0, 3.0);
    }
  }

  @Test
  void aBadCallFailsAloneWithItsOwnError() {
    try (var busy = new BusyRepository(folder, identity(), Batching.automatic())) {
      ServedModel lookup = measured(busy.model.withSignature("lookup"), ids(0));
      var calls = together(busy, lookup, ids(0), ids(1), ids(7), ids(2), tensor(new float[] {1}));
      assertThat(values(List.of(calls.get(0), calls.get(1), calls.get(3))))
          .extracting(values -> values[0])
          .containsExactly(10f, 11f, 12f);
      assertThat(assertFails(INVALID_ARGUMENT, calls.get(2)::get))
          .hasMessageContaining("Index 7, at position 0");
      assertThat(assertFails(INVALID_ARGUMENT, calls.get(4)::get)).hasMessageContaining("dtype");
    }
  }

  private static Tensor ids(int... values) {
    return tensor(Shape.of(values.length), values);
  }

  @Test
  void wrongCallsDoNotTurnBatchingOff() {
    try (var busy = new BusyRepository(folder, identity(), Batching.automatic())) {
      ServedModel model = busy.measured();
      Tensor wrong = row(1).cast(DType.INT32);
      together(busy, model, wrong, wrong).forEach(call -> assertFails(INVALID_ARGUMENT, call::get));
      assertThat(values(together(busy, model, row(1), row(2)))).hasSize(2);
      assertThat(busy.batches().max()).isEqualTo(2);
    }
  }

  @Test
  void rowsThatDependOnEachOtherAreNotMerged() {
    try (var busy = new BusyRepository(folder, identity(), Batching.automatic())) {
      ServedModel centre = measured(busy.model.withSignature("centre"), row(1));
      assertThat(values(together(busy, centre, row(1, 3), row(10, 30))))
          .containsExactly(new float[] {-1, 1}, new float[] {-10, 10});
      ServedModel count = measured(busy.model.withSignature("count"), row(0));
      assertThat(values(together(busy, count, row(0), row(0))))
          .containsExactly(new float[] {201}, new float[] {202});
    }
  }

  @Test
  void theUserCanForceASignatureButAnOutputWithoutRowsIsNeverCut() {
    try (var busy =
        new BusyRepository(
            folder, identity(), Batching.automatic().forcing("centre").forcing("total"))) {
      ServedModel centre = measured(busy.model.withSignature("centre"), row(1));
      assertThat(values(together(busy, centre, row(1), row(3))))
          .containsExactly(new float[] {-1}, new float[] {1});
      ServedModel total = measured(busy.model.withSignature("total"), row(1));
      assertThat(values(together(busy, total, row(1, 2), row(3, 4))))
          .containsExactly(new float[] {3}, new float[] {7});
    }
  }

  @Test
  void aCallWithNoRowsIsAnswered() {
    try (var busy = new BusyRepository(folder, identity(), Batching.automatic())) {
      var calls =
          together(busy, busy.measured(), row(1), tensor(Shape.of(0, 1), new float[0]), row(2));
      assertThat(values(calls)).containsExactly(new float[] {2}, new float[0], new float[] {4});
    }
  }

  @Test
  void manyCallersOfEveryKindGetTheirOwnRowsWhileVersionsChange() throws Exception {
    Models.scaling(folder.resolve("1"), 1);
    try (var repository =
            ModelRepository.builder().concurrency(2).pollInterval(Duration.ofMillis(1)).build();
        var platform = Executors.newCachedThreadPool();
        var virtual = Executors.newVirtualThreadPerTaskExecutor()) {
      ServedModel model = repository.watch(ModelSource.of("m", folder).withWarmUp(false));
      List<Future<?>> callers =
          IntStream.range(0, 24)
              .<Future<?>>mapToObj(seed ->
                  (seed % 2 == 0 ? platform : virtual).submit(() -> keepCalling(model, seed)))
              .toList();
      for (int version = 2; version <= 4; version++) {
        Models.scaling(folder.resolve("" + version), version);
        repository.refresh();
      }
      for (Future<?> caller : callers) {
        caller.get();
      }
    }
  }

  private static void keepCalling(ServedModel latest, int seed) {
    var random = new Random(seed);
    for (int i = 0; i < 300 || latest.version() < 4; i++) {
      ServedModel model =
          (seed % 3 == 0 ? latest.withTimeout(Duration.ofMinutes(1)) : latest).pinned();
      Shape shape = Shape.of(random.nextInt(1, 4), random.nextInt(1, 3));
      Tensor x =
          tensor(shape, random.ints(shape.elementCount(), 0, 1000).toArray()).cast(DType.FLOAT32);
      Map<String, Tensor> outputs =
          i % 2 == 0 ? model.call(Map.of("x", x)) : model.callAsync(Map.of("x", x)).join();
      assertThat(outputs.values()).singleElement().matches(x.mul(model.version())::contentEquals);
    }
  }
}
