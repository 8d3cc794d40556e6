package dev.millrace.cluster.client;

import static dev.millrace.cluster.client.LocalWorkers.task;
import static dev.millrace.cluster.client.Scenarios.allReduce;
import static dev.millrace.cluster.client.Scenarios.assertFails;
import static dev.millrace.cluster.client.Scenarios.assignShared;
import static dev.millrace.cluster.client.Scenarios.inBackground;
import static dev.millrace.cluster.client.Scenarios.on;
import static dev.millrace.cluster.client.Scenarios.read;
import static dev.millrace.cluster.client.Scenarios.shared;
import static dev.millrace.cluster.client.Scenarios.variableOn;
import static dev.millrace.types.StatusCode.ABORTED;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.DeviceInfo;
import dev.millrace.Op;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.cluster.Server;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class UpdateTest {
  private final LocalWorkers workers = new LocalWorkers(3);

  @AfterEach
  void stop() {
    workers.close();
  }

  @BothExecutors
  @DisplayName("CLU-18 an update that changes nothing, or adds tasks, keeps everything")
  void adding(boolean async) {
    workers.client(
        async,
        cluster -> {
          Tensor plain = on(0, 2);
          Variable variable = variableOn(1, 3);
          var function = Tf.function((Tensor x) -> x.mul(variable));
          assertThat(function.call(plain).toFloat()).isEqualTo(6);
          cluster
              .context()
              .registerFunction(
                  "twice",
                  Tf.function((Tensor x) -> x.add(x))
                      .trace(new TensorSpec("x", DType.FLOAT32, Shape.of())));

          cluster.update(cluster.definition());
          assertThat(function.call(plain).toFloat()).isEqualTo(6);
          workers.start(3);
          cluster.update(workers.definition());

          assertThat(Cluster.of(Context.current()).definition()).isEqualTo(workers.definition());
          assertThat(task(3).run(() -> function.call(plain)).toFloat()).isEqualTo(6);
          assertThat(task(3).run(() -> Op.of("twice").input(plain).execute()).getFirst().toFloat())
              .isEqualTo(4);
          assertThat(task(0).run(() -> plain.add(on(3, 1))).toFloat()).isEqualTo(3);
        });
  }

  @BothExecutors
  @DisplayName(
      "CLU-19 replacing one worker keeps the others' variables, and whether they are shared")
  void survivors(boolean async) {
    Cluster first = workers.connect(async);
    Cluster second = workers.connect(async);
    Cluster isolated =
        Cluster.builder()
            .context(workers.context(async))
            .isolated(true)
            .connect(workers.definition());
    Tensor handle = first.context().run(() -> assignShared(2, "v", 7));

    workers.replace(1);
    List.of(first, second, isolated).forEach(cluster -> cluster.update(workers.definition()));

    assertThat(first.context().run(() -> read(handle))).isEqualTo(7);
    assertThat(second.context().run(() -> read(shared(2, "v")))).isEqualTo(7);
    first.context().run(() -> assignShared(1, "w", 8));
    assertThat(second.context().run(() -> read(shared(1, "w")))).isEqualTo(8);
    isolated.context().run(() -> assertFails(FAILED_PRECONDITION, "w", () -> read(shared(1, "w"))));
  }

  @BothExecutors
  @DisplayName("CLU-20 a replaced worker's resources are refused, and all others work")
  void staleResources(boolean async) {
    workers.client(
        async,
        cluster -> {
          Variable local = Tf.variable(Tf.tensor(1f));
          Variable lost = variableOn(1, 2);
          Variable surviving = variableOn(2, 3);
          var function = Tf.function(() -> lost.add(surviving));
          assertThat(function.call().toFloat()).isEqualTo(5);

          workers.replace(1);
          cluster.update(workers.definition());

          assertFails(INVALID_ARGUMENT, "was replaced", lost::value);
          assertFails(INVALID_ARGUMENT, "was replaced", function::call);
          assertFails(INVALID_ARGUMENT, "was replaced", () -> Raw.destroyResourceOp(lost.handle()));
          lost.handle().release();
          assertThat(local.add(surviving).toFloat()).isEqualTo(4);
          for (Variable variable : List.of(local, surviving)) {
            Raw.destroyResourceOp(variable.handle());
            assertFails(FAILED_PRECONDITION, "", variable::value);
          }
        });
  }

  @BothExecutors
  @DisplayName("CLU-21 a replaced worker's tensors and named variables are gone")
  void staleTensors(boolean async) {
    workers.client(
        async,
        cluster -> {
          Tensor lost = on(1, 2);
          Tensor copied = on(2, 3);
          assertThat(task(1).run(copied::square).toFloat()).isEqualTo(9);
          assignShared(1, "v", 1);

          workers.replace(1);
          cluster.update(workers.definition());

          assertThat(task(1).run(copied::square).toFloat()).isEqualTo(9);
          assertFails(ABORTED, "task:1", lost::toFloat);
          for (Device device : List.of(Device.cpu(0), task(1), task(2))) {
            assertFails(INVALID_ARGUMENT, "task:1", () -> device.run(lost::square));
          }
          assertFails(FAILED_PRECONDITION, "v", () -> read(shared(1, "v")));
        });
  }

  @BothExecutors
  @DisplayName("CLU-22 an update that cannot reach a worker changes nothing")
  void failedUpdate(boolean async) {
    Context context = workers.context(async);
    Cluster cluster =
        Cluster.builder().context(context).failFast(true).connect(workers.definition());
    context.run(() -> {
      Variable variable = variableOn(1, 2);
      List<DeviceInfo> before = context.devices();

      assertFails(
          UNAVAILABLE,
          "task:1",
          () ->
              cluster.update(
                  workers.definition().with("worker", 1, "127.0.0.1:" + LocalWorkers.freePort())));

      assertThat(context.devices()).isEqualTo(before);
      assertThat(variable.value().toFloat()).isEqualTo(2);
      workers.start(3);
      cluster.update(workers.definition());
      assertThat(task(3).run(() -> variable.add(1)).toFloat()).isEqualTo(3);
    });
  }

  @Test
  @DisplayName("CLU-22 an update that a worker refuses is undone on the others")
  void refusedUpdate() {
    try (Server full = Server.builder().maxContexts(1).start("worker", 4, "127.0.0.1:0")) {
      ClusterDefinition only = ClusterDefinition.of(Map.of()).with("worker", 4, full.address());
      Cluster.builder().context(workers.context(false)).connect(only);
      workers.client(
          false,
          cluster -> {
            Variable variable = variableOn(1, 2);
            workers.start(3);

            assertFails(
                RESOURCE_EXHAUSTED,
                "task:4",
                () -> cluster.update(workers.definition().with("worker", 4, full.address())));

            assertThat(workers.load(3).contexts()).isZero();
            cluster.update(workers.definition());
            assertThat(task(3).run(() -> variable.add(1)).toFloat()).isEqualTo(3);
          });
    }
  }

  @BothExecutors
  @DisplayName("CLU-23 a removed task's devices and variables are refused")
  void removing(boolean async) {
    workers.client(
        async,
        cluster -> {
          Variable variable = variableOn(1, 2);
          cluster.context().synchronize();

          cluster.update(workers.definition().without("worker", 1));

          assertThat(cluster.context().devices())
              .extracting(DeviceInfo::name)
              .containsExactly(LocalWorkers.CLIENT, task(0).name(), task(2).name());
          assertFails(INVALID_ARGUMENT, "task:1", () -> on(1, 1));
          assertFails(INVALID_ARGUMENT, "task:1", variable::value);
          assertThat(workers.load(1).contexts()).isZero();
          cluster.update(workers.definition());
          assertThat(on(1, 1).toFloat()).isEqualTo(1);
        });
  }

  @Test
  @DisplayName("CLU-24 a context that is not connected cannot be updated")
  void neverConnected() {
    workers
        .context(false)
        .run(() ->
            assertFails(
                FAILED_PRECONDITION,
                "not connected",
                () -> Cluster.of(Context.current()).update(workers.definition())));
    workers.client(
        false,
        cluster -> {
          cluster.close();
          assertFails(FAILED_PRECONDITION, "left", () -> cluster.update(workers.definition()));
        });
  }

  @Test
  @DisplayName("CLU-19 calls to surviving workers go on during updates")
  void callsDuringUpdates() {
    workers.client(
        false,
        cluster -> {
          Variable variable = variableOn(2, 3);
          var function = Tf.function(() -> task(0).run(() -> variable.square()));
          var stop = new AtomicBoolean();
          Supplier<Set<Float>> poll =
              () -> {
                Set<Float> seen = new HashSet<>();
                do {
                  seen.add(function.call().toFloat());
                } while (!stop.get());
                return seen;
              };
          var pollers =
              List.of(inBackground(cluster.context(), poll), inBackground(cluster.context(), poll));

          for (int i = 0; i < 20; i++) {
            workers.replace(1);
            cluster.update(workers.definition());
          }
          stop.set(true);

          pollers.forEach(poller -> assertThat(poller.join()).containsExactly(9f));
        });
  }

  @Test
  void aGroupFormsAgainAroundAReplacement() {
    workers.client(
        false,
        cluster -> {
          var sum =
              Tf.function(() ->
                  List.of(
                      task(0).run(() -> allReduce(Tf.tensor(1f), 2, 1)),
                      task(1).run(() -> allReduce(Tf.tensor(2f), 2, 1))));
          assertThat(sum.call()).extracting(Tensor::toFloat).containsExactly(3f, 3f);
          workers.replace(1);
          cluster.update(workers.definition());
          assertThat(sum.call()).extracting(Tensor::toFloat).containsExactly(3f, 3f);
        });
  }
}
