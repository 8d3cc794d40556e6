package dev.millrace.cluster.client;

import static dev.millrace.cluster.client.LocalWorkers.task;
import static dev.millrace.cluster.client.Scenarios.assertFails;
import static dev.millrace.cluster.client.Scenarios.assignShared;
import static dev.millrace.cluster.client.Scenarios.dequeue;
import static dev.millrace.cluster.client.Scenarios.emptyQueue;
import static dev.millrace.cluster.client.Scenarios.eventually;
import static dev.millrace.cluster.client.Scenarios.inBackground;
import static dev.millrace.cluster.client.Scenarios.on;
import static dev.millrace.cluster.client.Scenarios.read;
import static dev.millrace.cluster.client.Scenarios.shared;
import static dev.millrace.cluster.client.Scenarios.variableOn;
import static dev.millrace.types.StatusCode.ABORTED;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.DEADLINE_EXCEEDED;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.DeviceInfo;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.cluster.Server;
import dev.millrace.cluster.worker.Task;
import dev.millrace.host.Waiting;
import dev.millrace.proto.cluster.ConfigProto;
import dev.millrace.proto.cluster.ServerDef;
import dev.millrace.types.Cancellation;
import dev.millrace.types.MillraceException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ConnectTest {
  private final LocalWorkers workers = new LocalWorkers(2);

  @AfterEach
  void stop() {
    workers.close();
  }

  private ServerDef.Builder serverDef(String job) {
    var definition = ServerDef.newBuilder().setJobName(job).setProtocol("grpc");
    definition.getClusterBuilder().addJobBuilder().setName("chief").putTasks(0, "127.0.0.1:0");
    definition
        .getClusterBuilder()
        .addJobBuilder()
        .setName("worker")
        .putTasks(0, workers.get(0).address());
    return definition;
  }

  private static List<String> devices(Context context) {
    return context.devices().stream().map(DeviceInfo::name).toList();
  }

  @Test
  @DisplayName("CLU-01 a bad server definition is refused")
  void badDefinition() {
    workers
        .context(false)
        .run(() -> {
          assertFails(
              INVALID_ARGUMENT, "ServerDef", () -> Cluster.builder().connect(new byte[] {-1, -1}));
          assertFails(
              INVALID_ARGUMENT,
              "/job:other",
              () -> Cluster.builder().connect(serverDef("other").build().toByteArray()));
          assertFails(
              NOT_FOUND,
              "pigeon",
              () ->
                  Cluster.builder()
                      .connect(serverDef("chief").setProtocol("pigeon").build().toByteArray()));
          assertFails(
              INVALID_ARGUMENT,
              "nowhere",
              () -> Cluster.connect(Map.of("worker", List.of("nowhere"))));
          assertFails(
              INVALID_ARGUMENT,
              "task:1",
              () -> Cluster.connect(Map.of("worker", List.of(workers.get(1).address()))));
        });
  }

  @Test
  @DisplayName("CLU-02 a port that is taken is named")
  void portTaken() {
    String taken = workers.get(0).address();
    workers
        .context(false)
        .run(() -> {
          assertFails(UNAVAILABLE, taken, () -> Server.start("worker", 0, taken));
          assertFails(
              UNAVAILABLE,
              taken,
              () -> Cluster.builder().address(taken).connect(workers.definition()));
        });
  }

  @Test
  @DisplayName("CLU-03 stopping a server ends its work, frees its port and wakes those who wait")
  void stopping() throws Exception {
    Server server = Server.start("worker", 0, "127.0.0.1:0");
    Context context = workers.context(false);
    Cluster.builder()
        .context(context)
        .connect(ClusterDefinition.of(Map.of("worker", List.of(server.address()))));
    Tensor queue = context.run(() -> emptyQueue(0));
    var blocked = inBackground(context, () -> dequeue(queue));
    var joined =
        new FutureTask<>(() -> {
          server.join();
          return true;
        });
    Thread.startVirtualThread(joined);

    server.close();
    server.close();

    assertThat(joined.get()).isTrue();
    assertThatThrownBy(blocked::join)
        .hasCauseInstanceOf(MillraceException.class)
        .hasMessageContaining("task:0");
    try (Server again = Server.start("worker", 0, server.address())) {
      assertThat(again.address()).isEqualTo(server.address());
    }
  }

  @Test
  @DisplayName("CLU-04 a client lists every task's devices, and its own take its name")
  void deviceList() {
    Context context = workers.context(false);
    String own = "/job:chief/replica:0/task:3/device:CPU:0";
    try (Cluster cluster =
        Cluster.builder().context(context).task("chief", 3).connect(workers.definition())) {
      assertThat(devices(context)).containsExactly(own, task(0).name(), task(1).name());
      assertThat(cluster.device("/job:worker/task:1")).isEqualTo(task(1));
      assertThat(context.run(() -> on(1, 2).add(1)).device().name()).isEqualTo(own);
    }
    assertThat(devices(context)).containsExactly(LocalWorkers.CLIENT);
    assertThat(context.run(() -> Tf.tensor(1f).add(1).toFloat())).isEqualTo(2);
  }

  @Test
  @DisplayName("CLU-05 an unreachable worker fails the connection, at once or at the deadline")
  void unreachable() {
    ClusterDefinition broken =
        workers.definition().with("worker", 2, "127.0.0.1:" + LocalWorkers.freePort());
    Context context = workers.context(false);
    context.run(() -> {
      assertFails(UNAVAILABLE, "task:2", () -> Cluster.builder().failFast(true).connect(broken));
      assertFails(
          DEADLINE_EXCEEDED,
          "task:2",
          () ->
              Cluster.builder()
                  .connectTimeout(Duration.ofSeconds(1))
                  .connect(broken.without("worker", 0).without("worker", 1)));
    });
    assertThat(devices(context)).containsExactly(LocalWorkers.CLIENT);
    assertThat(workers.load(0).contexts()).isZero();
  }

  @Test
  @DisplayName("CLU-05 a worker may start late, and the wait can be cancelled")
  void lateWorker() {
    String address = "127.0.0.1:" + LocalWorkers.freePort();
    ClusterDefinition late = workers.definition().with("worker", 2, address);
    Context context = workers.context(false);
    var scope = new Cancellation();
    var abandoned =
        inBackground(
            workers.context(false),
            () -> Tf.cancellable(scope, () -> Cluster.builder().connect(late)));
    var connecting = inBackground(context, () -> Cluster.builder().connect(late));
    assertThatThrownBy(() -> connecting.get(500, TimeUnit.MILLISECONDS))
        .isInstanceOf(TimeoutException.class);

    scope.cancel();
    context.run(
        () -> assertFails(CANCELLED, "", () -> Waiting.await(abandoned, new Cancellation())));
    workers.start("worker", 2, address);

    assertThat(connecting.join().context().run(() -> on(2, 5).toFloat())).isEqualTo(5);
  }

  @BothExecutors
  @DisplayName(
      "CLU-06 tensors from before connecting stay readable, and variables keep to their job")
  void earlierHandles(boolean async) {
    workers
        .context(async)
        .run(() -> {
          Tensor plain = Tf.tensor(1f).add(1);
          Variable variable = Tf.variable(Tf.tensor(3f));
          Cluster.builder().connect(workers.definition());
          assertThat(variable.value().toFloat()).isEqualTo(3);

          Cluster.builder().task("chief", 0).connect(workers.definition());

          assertThat(task(0).run(() -> plain.add(1)).toFloat()).isEqualTo(3);
          assertThat(plain.toFloat()).isEqualTo(2);
          assertFails(INVALID_ARGUMENT, "/job:localhost", variable::value);
          variable.handle().release();
        });
  }

  @BothExecutors
  @DisplayName("CLU-07 after connecting again only the new names work")
  void reconnect(boolean async) {
    workers.client(
        async,
        first -> {
          assertThat(on(0, 1).toFloat()).isEqualTo(1);

          Cluster.connect(
              Map.of("trainer", List.of(workers.start("trainer", 0, "127.0.0.1:0").address())));
          first.close();

          assertThat(Device.of("/job:trainer").run(() -> Tf.tensor(1f).add(1)).toFloat())
              .isEqualTo(2);
          assertFails(INVALID_ARGUMENT, "/job:worker", () -> on(0, 1));
          assertThat(workers.load(0).contexts()).isZero();
        });
  }

  @BothExecutors
  @DisplayName("CLU-08 workers learn of each other from the client, and task numbers may have gaps")
  void gaps(boolean async) {
    workers.start(7);
    workers.client(
        async,
        _ -> {
          Variable variable = variableOn(7, 4);
          assertThat(task(1).run(() -> variable.mul(2)).toFloat()).isEqualTo(8);
        });
  }

  @BothExecutors
  @DisplayName("CLU-14 closing with calls outstanding returns, and workers go on serving others")
  void closing(boolean async) {
    Context other = workers.connect(async).context();
    Tensor kept = other.run(() -> on(0, 1));
    other.synchronize();
    Context context = workers.connect(async).context();
    Tensor queue = context.run(() -> emptyQueue(0));
    context.synchronize();
    eventually("the worker is idle", () -> workers.load(0).calls() == 0);
    var blocked = inBackground(context, () -> dequeue(queue).toFloat());
    eventually("the op blocks", () -> workers.load(0).calls() == 1);

    context.close();

    assertThatThrownBy(blocked::join).hasCauseInstanceOf(MillraceException.class);
    assertThat(workers.load(0)).isEqualTo(new Task.Load(1, 1, 0));
    assertThat(kept.toFloat()).isEqualTo(1);
  }

  @BothExecutors
  @DisplayName("CLU-15 clients share a named variable")
  void sharing(boolean async) {
    workers.client(async, _ -> assignShared(1, "v", 7));
    workers.client(
        async,
        _ -> {
          assertThat(read(shared(1, "v"))).isEqualTo(7);
          assertFails(FAILED_PRECONDITION, "v", () -> read(shared(0, "v")));
        });
  }

  @BothExecutors
  @DisplayName("CLU-16 a shared variable outlives its creator, until it is destroyed")
  void outliving(boolean async) {
    workers.client(
        async,
        cluster -> {
          assignShared(1, "v", 7).release();
          cluster.context().close();
        });
    workers.client(
        async,
        _ -> {
          assertThat(read(shared(1, "v"))).isEqualTo(7);
          Raw.destroyResourceOp(shared(1, "v"));
          assertFails(FAILED_PRECONDITION, "v", () -> read(shared(1, "v")));
        });
  }

  @Test
  @DisplayName("CLU-17 only the server definition isolates a client")
  void isolation() {
    workers.client(false, _ -> assignShared(0, "v", 7));
    var isolating = ConfigProto.newBuilder().setIsolateSessionState(true).build();
    workers
        .context(false)
        .run(() -> {
          Cluster.builder()
              .connect(serverDef("chief").setDefaultSessionConfig(isolating).build().toByteArray());
          assertFails(FAILED_PRECONDITION, "v", () -> read(shared(0, "v")));
          assertThat(read(assignShared(0, "v", 1))).isEqualTo(1);
        });
    workers
        .context(Context.builder().config(isolating.toByteArray()))
        .run(() -> {
          Cluster.builder().connect(workers.definition());
          assertThat(read(shared(0, "v"))).isEqualTo(7);
        });
  }

  @Test
  @DisplayName("CLU-36 pings keep a context, silence ends it, and zero never does")
  void keepAlive() {
    Relay relay = workers.relay(0);
    ClusterDefinition relayed = ClusterDefinition.of(Map.of("worker", List.of(relay.address())));
    Context pinging = workers.context(false);
    Context eternal = workers.context(false);
    Cluster.builder().context(pinging).keepAlive(Duration.ofSeconds(2)).connect(relayed);
    Cluster.builder().context(eternal).keepAlive(Duration.ZERO).connect(relayed);
    Tensor first = pinging.run(() -> on(0, 1));
    Tensor second = eternal.run(() -> on(0, 2));

    Instant idleUntil = Instant.now().plusSeconds(3);
    eventually("time passes", () -> Instant.now().isAfter(idleUntil));
    assertThat(first.toFloat()).isEqualTo(1);

    relay.hold();
    eventually("one context expires", () -> workers.load(0).contexts() == 1);
    relay.resume();

    pinging.run(() -> assertFails(ABORTED, "task:0", () -> on(0, 1)));
    assertThat(second.toFloat()).isEqualTo(2);
  }
}
