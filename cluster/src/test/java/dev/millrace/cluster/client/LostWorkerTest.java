package dev.millrace.cluster.client;

import static dev.millrace.cluster.client.LocalWorkers.task;
import static dev.millrace.cluster.client.Scenarios.assertFails;
import static dev.millrace.cluster.client.Scenarios.dequeue;
import static dev.millrace.cluster.client.Scenarios.emptyQueue;
import static dev.millrace.cluster.client.Scenarios.eventually;
import static dev.millrace.cluster.client.Scenarios.inBackground;
import static dev.millrace.cluster.client.Scenarios.on;
import static dev.millrace.cluster.client.Scenarios.variableOn;
import static dev.millrace.types.StatusCode.ABORTED;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.host.Waiting;
import dev.millrace.types.Cancellation;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Task 1 is a real process, and task 0 a worker in this one. */
@Timeout(180)
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "It freezes a worker with SIGSTOP.")
class LostWorkerTest {
  private final LocalWorkers workers = new LocalWorkers(1);
  private final WorkerProcess process;
  private final ClusterDefinition definition;

  LostWorkerTest() throws IOException {
    process = WorkerProcess.millrace(1);
    definition = workers.definition().with("worker", 1, process.address());
  }

  @AfterEach
  void stop() {
    process.close();
    workers.close();
  }

  private Cluster connect(boolean async, Cluster.Builder options) {
    return options.context(workers.context(async)).connect(definition);
  }

  @Test
  @DisplayName("CLU-33 CLU-35 a killed worker is UNAVAILABLE, and all else goes on")
  void killed() {
    List<Cluster> clients =
        List.of(connect(false, Cluster.builder()), connect(true, Cluster.builder()));
    List<Tensor> handles =
        clients.stream().map(client -> client.context().run(() -> on(1, 1))).toList();
    Context context = clients.getLast().context();
    Tensor queue = context.run(() -> emptyQueue(1));
    assertThat(clients.getFirst().isAlive("worker", 1)).isTrue();
    context.run(() -> Tf.function(() -> task(0).run(() -> dequeue(queue).square())).call());
    eventually("task 0 waits for task 1", () -> workers.load(0).calls() == 1);

    process.kill();

    context.run(() -> assertFails(UNAVAILABLE, "task:1", context::synchronize));
    eventually("task 0 stops waiting", () -> workers.load(0).calls() == 0);
    for (int i = 0; i < clients.size(); i++) {
      Cluster cluster = clients.get(i);
      Tensor handle = handles.get(i);
      cluster
          .context()
          .run(() -> {
            assertFails(UNAVAILABLE, "task:1", () -> on(1, 1));
            assertFails(UNAVAILABLE, "task:1", handle::toFloat);
            assertFails(UNAVAILABLE, "task:1", () -> task(0).run(handle::square));
            assertThat(on(0, 2).add(1).toFloat()).isEqualTo(3);
            assertThat(cluster.isAlive("worker", 1)).isFalse();
            assertFails(INVALID_ARGUMENT, "task:2", () -> cluster.isAlive("worker", 2));
          });
    }
  }

  @Test
  @DisplayName("CLU-33 a frozen worker gives an error in bounded time")
  void frozen() {
    Context warm = connect(false, Cluster.builder()).context();
    assertThat(warm.run(() -> Tf.function(() -> on(1, 1)).call().toFloat())).isEqualTo(1);
    Cluster cluster = connect(true, Cluster.builder().peerTimeout(Duration.ofSeconds(2)));
    cluster
        .context()
        .run(() -> {
          Tensor handle = on(1, 1);
          cluster.context().synchronize();

          process.freeze();

          var fetch = inBackground(cluster.context(), handle::toFloat);
          var probe = inBackground(cluster.context(), () -> cluster.isAlive("worker", 1));
          var call =
              cluster.context().newAsyncExecutor(0).run(() -> Tf.function(() -> on(1, 1)).call());
          assertFails(UNAVAILABLE, "task:1", () -> on(1, 2));
          assertFails(UNAVAILABLE, "task:1", () -> Waiting.await(fetch, new Cancellation()));
          assertFails(UNAVAILABLE, "task:1", call::toFloat);
          assertThat(probe.join()).isFalse();

          workers.start(1);
          cluster.update(workers.definition());
          assertThat(on(1, 3).toFloat()).isEqualTo(3);
        });
  }

  @Test
  @DisplayName("CLU-34 CLU-35 a restarted worker is ABORTED until the client updates")
  void restarted() {
    List<Cluster> clients =
        List.of(connect(false, Cluster.builder()), connect(true, Cluster.builder()));
    List<Tensor> tensors =
        clients.stream().map(client -> client.context().run(() -> on(1, 1))).toList();
    List<Variable> variables =
        clients.stream().map(client -> client.context().run(() -> variableOn(1, 1))).toList();
    clients.getLast().context().synchronize();

    process.restart();

    for (int i = 0; i < clients.size(); i++) {
      Cluster cluster = clients.get(i);
      Tensor tensor = tensors.get(i);
      Variable variable = variables.get(i);
      eventually("the new process answers", () -> cluster.isAlive("worker", 1));
      cluster
          .context()
          .run(() -> {
            assertFails(ABORTED, "task:1", () -> on(1, 1));

            cluster.update(definition);

            assertThat(task(0).run(() -> on(1, 2).square()).toFloat()).isEqualTo(4);
            assertFails(INVALID_ARGUMENT, "was replaced", variable::value);
            assertFails(ABORTED, "was replaced", tensor::toFloat);
          });
    }
  }
}
