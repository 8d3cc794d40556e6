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
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.cluster.Cluster;
import dev.millrace.cluster.ClusterDefinition;
import dev.millrace.types.DType;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A Java client against TensorFlow's own workers. The variable holds a shell command that takes the
 * arguments {@code worker --cluster JSON --job J --task N}.
 */
@Timeout(300)
@EnabledIfEnvironmentVariable(named = TensorFlowInteropTest.COMMAND, matches = ".+")
class TensorFlowInteropTest {
  static final String COMMAND = "MILLRACE_TF_WORKER";
  private static final List<WorkerProcess> TENSORFLOW = new ArrayList<>();
  private static final AtomicInteger GROUP_KEYS = new AtomicInteger();

  /** Which of the two tasks are TensorFlow's. */
  enum Mix {
    BOTH,
    FIRST,
    SECOND
  }

  private final LocalWorkers workers = new LocalWorkers(2);

  @BeforeAll
  static void startTensorFlow() throws IOException {
    for (int task = 0; task < 2; task++) {
      TENSORFLOW.add(WorkerProcess.of(System.getenv(COMMAND), task));
    }
  }

  @AfterAll
  static void stopTensorFlow() {
    TENSORFLOW.forEach(WorkerProcess::close);
  }

  /** Or one test that leaves a worker dead would have all the others wait for it. */
  @BeforeEach
  void reviveTensorFlow() {
    TENSORFLOW.stream().filter(worker -> !worker.isAlive()).forEach(WorkerProcess::restart);
  }

  @AfterEach
  void stop() {
    workers.close();
  }

  private ClusterDefinition definition(Mix mix) {
    return ClusterDefinition.of(
        Map.of(
            "worker",
            List.of(
                mix == Mix.SECOND ? workers.get(0).address() : TENSORFLOW.get(0).address(),
                mix == Mix.FIRST ? workers.get(1).address() : TENSORFLOW.get(1).address())));
  }

  private void client(Mix mix, boolean async, Consumer<Cluster> body) {
    Context context = workers.context(async);
    Cluster cluster =
        Cluster.builder()
            .context(context)
            .connectTimeout(Duration.ofMinutes(3))
            .connect(definition(mix));
    context.run(() -> body.accept(cluster));
  }

  private void bothExecutors(Mix mix, Consumer<Cluster> body) {
    client(mix, false, body);
    client(mix, true, body);
  }

  @ParameterizedTest
  @EnumSource
  void remoteOps(Mix mix) {
    bothExecutors(
        mix,
        _ -> {
          Tensor x = Tf.range(100 * 100).cast(DType.FLOAT32).reshape(100, 100);
          Tensor there = task(0).run(() -> x.matmul(Tf.eye(100)));
          Tensor further = task(1).run(() -> there.add(x));
          there.release();

          assertThat(further.device()).isEqualTo(task(1));
          assertThat(further.contentEquals(x.mul(2))).isTrue();
          assertThat(Tf.tensor("a", "", "é").copyTo(task(1)).copyTo(task(0)).toTextArray())
              .containsExactly("a", "", "é");
          for (int task : List.of(0, 1)) {
            assertFails(
                INVALID_ARGUMENT,
                "bad input",
                () -> task(task).run(() -> Raw.checkNumerics(Tf.tensor(Float.NaN), "bad input")));
            assertThat(on(task, 2).toFloat()).isEqualTo(2);
          }
        });
  }

  @ParameterizedTest
  @EnumSource
  void sharedVariable(Mix mix) {
    String name = "shared_" + mix;
    client(
        mix,
        true,
        cluster -> {
          assignShared(0, name, 3);
          assignShared(1, name, 4);
          cluster.close();
        });
    bothExecutors(
        mix,
        _ ->
            assertThat(List.of(read(shared(0, name)), read(shared(1, name))))
                .containsExactly(3f, 4f));
  }

  @ParameterizedTest
  @EnumSource
  void functionOverTwoTasks(Mix mix) {
    bothExecutors(
        mix,
        _ -> {
          Variable variable = variableOn(0, 2);
          var function =
              Tf.function((Tensor x) -> {
                variable.assignAdd(x);
                return task(1).run(() -> Raw.checkNumerics(variable.mul(2), "bad input"));
              });

          Tensor result = function.call(Tf.tensor(1f));

          assertThat(result.toFloat()).isEqualTo(6);
          assertThat(result.backingDevice()).isEqualTo(task(1));
          assertThat(task(0).run(() -> function.call(result)).toFloat()).isEqualTo(18);
          assertFails(INVALID_ARGUMENT, "bad input", () -> function.call(Tf.tensor(Float.NaN)));
          variable.assign(0);
          assertThat(function.call(Tf.tensor(1f)).toFloat()).isEqualTo(2);
        });
  }

  @ParameterizedTest
  @EnumSource
  void loopOverTwoTasks(Mix mix) {
    client(
        mix,
        false,
        _ -> {
          var function =
              Tf.function((Tensor x) ->
                  Tf.whileLoop(
                      x,
                      state -> state.less(20),
                      state -> task(1).run(() -> task(0).run(() -> state.add(1)).mul(2))));
          assertThat(function.call(Tf.tensor(0f)).toFloat()).isEqualTo(30);
        });
  }

  @ParameterizedTest
  @EnumSource
  void allReduces(Mix mix) {
    int key = GROUP_KEYS.addAndGet(2);
    client(
        mix,
        false,
        cluster -> {
          Tensor x = Tf.range(1001).cast(DType.FLOAT32);
          var first =
              inBackground(cluster.context(), () -> task(0).run(() -> allReduce(x, 2, key)));
          Tensor second = task(1).run(() -> allReduce(x.mul(2), 2, key));
          assertThat(List.of(first.join(), second)).allMatch(sum -> sum.contentEquals(x.mul(3)));

          var function =
              Tf.function((Tensor y) ->
                  List.of(
                      task(0).run(() -> allReduce(y, 2, key + 1)),
                      task(1).run(() -> allReduce(y.add(y), 2, key + 1))));
          assertThat(function.call(x)).allMatch(sum -> sum.contentEquals(x.mul(3)));
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"BOTH", "SECOND"})
  void replacement(Mix mix) {
    client(
        mix,
        false,
        cluster -> {
          Variable surviving = variableOn(0, 2);
          Variable lost = variableOn(1, 3);
          var function = Tf.function(() -> task(1).run(() -> surviving.square()));
          assertThat(function.call().toFloat()).isEqualTo(4);

          TENSORFLOW.get(1).kill();
          assertFails(UNAVAILABLE, "task:1", lost::value);
          TENSORFLOW.get(1).restart();
          cluster.update(definition(mix));

          assertFails(INVALID_ARGUMENT, "was replaced", lost::value);
          // TensorFlow 2.19.1 hangs or crashes in a collective once its context has been updated.
          if (mix == Mix.SECOND) {
            assertThat(sumInNewGroup()).containsExactly(3f, 3f);
          }
          assertThat(function.call().toFloat()).isEqualTo(4);
          assertThat(task(0).run(() -> on(1, 5).add(surviving)).toFloat()).isEqualTo(7);

          cluster.update(
              definition(Mix.FIRST)
                  .with(
                      "worker",
                      0,
                      mix == Mix.BOTH ? TENSORFLOW.get(0).address() : workers.get(0).address()));
          assertThat(function.call().toFloat()).isEqualTo(4);
          assertThat(task(0).run(() -> on(1, 6).add(surviving)).toFloat()).isEqualTo(8);
        });
  }

  private static List<Float> sumInNewGroup() {
    int key = GROUP_KEYS.addAndGet(2);
    var sum =
        Tf.function(() ->
            List.of(
                task(0).run(() -> allReduce(Tf.tensor(1f), 2, key)),
                task(1).run(() -> allReduce(Tf.tensor(2f), 2, key))));
    return sum.call().stream().map(Tensor::toFloat).toList();
  }
}
