package dev.millrace.cluster.client;

import static dev.millrace.cluster.client.LocalWorkers.task;
import static dev.millrace.cluster.client.Scenarios.allReduce;
import static dev.millrace.cluster.client.Scenarios.assertFails;
import static dev.millrace.cluster.client.Scenarios.dequeue;
import static dev.millrace.cluster.client.Scenarios.emptyQueue;
import static dev.millrace.cluster.client.Scenarios.eventually;
import static dev.millrace.cluster.client.Scenarios.inBackground;
import static dev.millrace.cluster.client.Scenarios.on;
import static dev.millrace.cluster.client.Scenarios.variableOn;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.PlacementPolicy;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.cluster.Cluster;
import dev.millrace.host.Waiting;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class RemoteOpsTest {
  private static final int LARGE = 1 << 18;
  private static final long LARGE_BYTES = 4L * LARGE;

  private final LocalWorkers workers = new LocalWorkers(3);

  @AfterEach
  void stop() {
    workers.close();
  }

  /** Runs a client for which all traffic to and from one worker passes a relay. */
  private void watching(int task, boolean async, Consumer<Relay> body) {
    Relay relay = workers.relay(task);
    Context context = workers.context(async);
    Cluster.builder()
        .context(context)
        .connect(workers.definition().with("worker", task, relay.address()));
    context.run(() -> body.accept(relay));
  }

  private static Tensor largeOn(int task) {
    return task(task).run(() -> Raw.fill(Tf.tensor(new int[] {LARGE}), Tf.tensor(1f)));
  }

  @BothExecutors
  @DisplayName("CLU-09 results stay on the worker until they are read")
  void resultsStay(boolean async) {
    watching(
        1,
        async,
        relay -> {
          Tensor chained = task(1).run(() -> largeOn(1).add(1).square());

          assertThat(chained.shape()).isEqualTo(Shape.of(LARGE));
          assertThat(chained.device()).isEqualTo(task(1));
          assertThat(relay.takeCount()).isLessThan(LARGE_BYTES / 10);
          assertThat(chained.toFloatArray()).hasSize(LARGE).containsOnly(4);
          assertThat(relay.takeCount()).isGreaterThan(LARGE_BYTES);
        });
  }

  @BothExecutors
  @DisplayName("CLU-10 inputs come from the client and other workers, in order")
  void copiesIn(boolean async) {
    workers.client(
        async,
        _ -> {
          Variable counter = variableOn(2, 0);
          List<Tensor> sums = new ArrayList<>();
          for (int i = 1; i <= 40; i++) {
            counter.assignAdd(1);
            Tensor local = Tf.tensor(100f).mul(i);
            sums.add(task(1).run(() -> local.add(counter)));
          }
          for (int i = 1; i <= 40; i++) {
            assertThat(sums.get(i - 1).toFloat()).isEqualTo(101 * i);
          }
        });
  }

  @BothExecutors
  @DisplayName("CLU-11 a copy is remembered")
  void copiesAreKept(boolean async) {
    watching(
        2,
        async,
        relay -> {
          Tensor remote = largeOn(2);
          Tensor local = Tf.ones(LARGE).add(1);
          Supplier<Float> use =
              () ->
                  task(1)
                      .run(() -> remote.reduceSum())
                      .add(task(2).run(() -> local.reduceSum()))
                      .toFloat();

          assertThat(use.get()).isEqualTo(3f * LARGE);
          assertThat(relay.takeCount()).isGreaterThan(2 * LARGE_BYTES);
          assertThat(use.get()).isEqualTo(3f * LARGE);
          assertThat(relay.takeCount()).isLessThan(LARGE_BYTES / 10);
          assertThat(remote.device()).isEqualTo(task(2));
        });
  }

  @BothExecutors
  @DisplayName("CLU-12 a kernel's failure reaches the client, which goes on")
  void kernelFails(boolean async) {
    workers.client(
        async,
        _ -> {
          assertFails(
              INVALID_ARGUMENT,
              "not a number",
              () -> task(1).run(() -> Raw.checkNumerics(Tf.tensor(Float.NaN), "not a number")));
          assertThat(on(1, 2).toFloat()).isEqualTo(2);
        });
  }

  @Test
  @DisplayName(
      "CLU-12 a failure comes from the call itself, or else poisons what is queued behind it")
  void whenFailuresArrive() {
    Supplier<Tensor> failing =
        () -> task(1).run(() -> Raw.checkNumerics(Tf.tensor(Float.NaN), "bad"));
    workers.client(
        false,
        _ ->
            assertThatThrownBy(failing::get)
                .hasMessageContaining("bad")
                .hasMessageContaining("task:1"));
    workers.client(
        true,
        cluster -> {
          Tensor queue = emptyQueue(0);
          cluster.context().synchronize();
          dequeue(queue);
          Tensor failed = failing.get();
          Tensor behind = on(2, 1);
          cluster
              .context()
              .syncExecutor()
              .run(() -> Raw.queueEnqueueV2(queue, List.of(Tf.tensor(1f))));

          assertThatThrownBy(failed::toFloat).hasMessageContaining("bad");
          assertThatThrownBy(behind::toFloat).hasMessageContaining("bad");
          assertThatThrownBy(cluster.context()::synchronize).hasMessageContaining("bad");
          assertThat(on(2, 1).toFloat()).isEqualTo(1);
        });
  }

  @Test
  @DisplayName("CLU-13 a released tensor is freed, but only after the ops issued on it")
  void releasing() {
    workers.client(
        true,
        cluster -> {
          Tensor queue = emptyQueue(0);
          Tensor source = on(1, 3);
          cluster.context().synchronize();
          dequeue(queue);
          Tensor result = task(2).run(() -> Raw.square(source));
          source.release();
          assertThat(workers.load(1).tensors()).isOne();

          cluster
              .context()
              .syncExecutor()
              .run(() -> Raw.queueEnqueueV2(queue, List.of(Tf.tensor(1f))));

          assertThat(result.toFloat()).isEqualTo(9);
          eventually(
              "the tensor and its copy go",
              () -> workers.load(1).tensors() == 0 && workers.load(2).tensors() == 1);
          assertFails(INVALID_ARGUMENT, "released", source::toFloat);
          assertThat(result.device()).isEqualTo(task(2));
        });
  }

  @BothExecutors
  @DisplayName("CLU-13 passing the budget frees what nothing refers to")
  void budget(boolean async) {
    Context context = workers.context(async);
    Cluster cluster =
        Cluster.builder()
            .context(context)
            .memoryBudget(10 * LARGE_BYTES)
            .connect(workers.definition());
    context.run(() -> {
      Tensor kept = largeOn(0);
      for (int i = 0; i < 30; i++) {
        largeOn(0);
      }
      context.synchronize();

      eventually(
          "garbage is freed",
          () -> workers.load(0).tensors() <= 22 && cluster.remoteBytes() < 23 * LARGE_BYTES);
      assertThat(kept.reduceSum().toFloat()).isEqualTo(LARGE);
    });
  }

  @Test
  void collectionsGrowRarerAsMoreStaysAlive() {
    var collections = new AtomicInteger();
    var memory = new RemoteMemory(100, collections::incrementAndGet);
    IntStream.range(0, 10_000).forEach(_ -> memory.add(10));
    assertThat(collections).hasValue(10);

    memory.subtract(memory.held());
    memory.add(101);
    assertThat(collections).hasValue(11);
  }

  @BothExecutors
  void everyKindOfTensorMakesARoundTrip(boolean async) {
    workers.client(
        async,
        _ -> {
          for (Tensor tensor :
              List.of(
                  Tf.tensor("a", "", "é"),
                  Tf.zeros(0, 3),
                  Tf.tensor(true),
                  Tf.range(5000).cast(DType.FLOAT16),
                  Tf.tensor(Long.MIN_VALUE))) {
            Tensor there = tensor.copyTo(task(0)).copyTo(task(1));
            assertThat(there.device()).isEqualTo(task(1));
            assertThat(there.copyTo(Device.cpu(0)).contentEquals(tensor)).as("%s", tensor).isTrue();
          }
        });
  }

  @Test
  void thePlacementPolicyCoversWorkers() {
    workers
        .context(Context.builder().placementPolicy(PlacementPolicy.EXPLICIT))
        .run(() -> {
          Cluster.builder().connect(workers.definition());
          Tensor remote = on(0, 2);
          assertFails(INVALID_ARGUMENT, "copyTo", () -> task(1).run(remote::square));
          assertFails(INVALID_ARGUMENT, "copyTo", remote::square);
          assertThat(task(1).run(() -> remote.copyTo(task(1)).square()).toFloat()).isEqualTo(4);
          assertFails(
              INVALID_ARGUMENT,
              "GPU",
              () -> Device.of("/job:worker/device:GPU:0").run(() -> Tf.tensor(1f).square()));
        });
  }

  @BothExecutors
  void theTapeSeesRemoteOps(boolean async) {
    workers.client(
        async,
        _ -> {
          Variable weight = variableOn(0, 3);
          var tape = new GradientTape();
          Tensor loss = tape.record(() -> task(1).run(() -> weight.square()));
          assertThat(tape.gradient(loss, weight).toFloat()).isEqualTo(6);
        });
  }

  @Test
  void aBlockedOpCanBeCancelledAndHoldsUpNoOther() {
    workers.client(
        false,
        cluster -> {
          Tensor queue = emptyQueue(0);
          var scope = new Cancellation();
          var blocked =
              inBackground(cluster.context(), () -> Tf.cancellable(scope, () -> dequeue(queue)));
          eventually("the op blocks", () -> workers.load(0).calls() == 1);
          assertThat(on(0, 1).toFloat()).isEqualTo(1);

          scope.cancel();

          assertFails(CANCELLED, "", () -> Waiting.await(blocked, new Cancellation()));
          eventually("the op stops", () -> workers.load(0).calls() == 0);
        });
  }

  @Test
  void theClientTakesPartInCollectives() {
    workers.client(
        false,
        cluster -> {
          var remote =
              inBackground(
                  cluster.context(), () -> task(0).run(() -> allReduce(Tf.tensor(1f), 2, 1)));
          assertThat(allReduce(Tf.tensor(2f), 2, 1).toFloat()).isEqualTo(3);
          assertThat(remote.join().toFloat()).isEqualTo(3);
        });
  }
}
