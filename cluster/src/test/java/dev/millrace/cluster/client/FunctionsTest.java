package dev.millrace.cluster.client;

import static dev.millrace.cluster.client.LocalWorkers.task;
import static dev.millrace.cluster.client.Scenarios.assertFails;
import static dev.millrace.cluster.client.Scenarios.dequeue;
import static dev.millrace.cluster.client.Scenarios.emptyQueue;
import static dev.millrace.cluster.client.Scenarios.eventually;
import static dev.millrace.cluster.client.Scenarios.inBackground;
import static dev.millrace.cluster.client.Scenarios.on;
import static dev.millrace.cluster.client.Scenarios.variableOn;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.INTERNAL;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.GraphNode;
import dev.millrace.Op;
import dev.millrace.OpExecutor;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.Variable;
import dev.millrace.host.Waiting;
import dev.millrace.spi.CustomOp;
import dev.millrace.spi.GraphPass;
import dev.millrace.spi.GraphPasses;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class FunctionsTest {
  private static final TensorSpec SCALAR = new TensorSpec("x", DType.FLOAT32, Shape.of());

  private final LocalWorkers workers = new LocalWorkers(3);

  @AfterEach
  void stop() {
    workers.close();
  }

  private static TracedFunction<Tensor> overTwoTasks() {
    return Tf.function((Tensor x) -> task(1).run(() -> task(0).run(() -> x.add(1)).mul(2)));
  }

  private void assertIdle() {
    eventually(
        "every part stops",
        () -> IntStream.range(0, 3).allMatch(task -> workers.load(task).calls() == 0));
  }

  @BothExecutors
  @DisplayName("CLU-25 a function is split by device, and resources draw their nodes")
  void splitting(boolean async) {
    workers.client(
        async,
        _ -> {
          Variable variable = variableOn(2, 2);
          var function =
              Tf.function(() -> {
                Tensor doubled = task(1).run(() -> variable.mul(2));
                return task(0).run(() -> Raw.identity(doubled));
              });

          Tensor result = function.call();

          assertThat(result.toFloat()).isEqualTo(4);
          assertThat(result.backingDevice()).isEqualTo(task(0));
          Variable local = Tf.variable(Tf.tensor(10f));
          assertThat(task(1).run(() -> Tf.function(() -> local.add(variable)).call()).toFloat())
              .isEqualTo(12);
        });
  }

  @BothExecutors
  @DisplayName("CLU-26 each node sees its own component of a packed handle")
  void packed(boolean async) {
    workers.client(
        async,
        cluster -> {
          Tensor packed =
              cluster
                  .context()
                  .pack(
                      IntStream.range(0, 3).mapToObj(i -> variableOn(i, i + 1).handle()).toList());
          var sum =
              Tf.function((Tensor handle) ->
                  Raw.addN(
                      IntStream.range(0, 3)
                          .mapToObj(
                              i -> task(i).run(() -> Raw.readVariableOp(handle, DType.FLOAT32)))
                          .toList()));

          assertThat(sum.call(packed).toFloat()).isEqualTo(6);
          assertThat(task(1).run(() -> sum.call(packed)).toFloat()).isEqualTo(6);
        });
  }

  @BothExecutors
  @DisplayName("CLU-27 each result is backed by the device that computed it")
  void results(boolean async) {
    workers.client(
        async,
        _ -> {
          List<Tensor> results =
              Tf.function((Tensor x) -> List.of(task(2).run(x::square), x.add(1))).call(on(0, 3));

          assertThat(results)
              .extracting(Tensor::backingDevice)
              .containsExactly(task(2), Device.of(LocalWorkers.CLIENT));
          assertThat(task(1).run(() -> results.get(0).add(results.get(1))).toFloat()).isEqualTo(13);
        });
  }

  @BothExecutors
  @DisplayName("CLU-28 a pass runs once, on the whole function")
  void passes(boolean async) {
    workers.client(
        async,
        cluster -> {
          List<List<String>> seen = new CopyOnWriteArrayList<>();
          GraphPasses.of(cluster.context())
              .register(
                  GraphPass.Stage.BEFORE_PLACEMENT,
                  0,
                  draft -> {
                    if (!seen.isEmpty()) {
                      throw INTERNAL.error("A second time.");
                    }
                    seen.add(draft.graph().nodes().stream().map(GraphNode::op).toList());
                  });
          var function = overTwoTasks();

          assertThat(function.call(Tf.tensor(1f)).toFloat()).isEqualTo(4);
          assertThat(function.call(on(2, 2)).toFloat()).isEqualTo(6);
          assertThat(function.call(Tf.tensor(1f)).backingDevice()).isEqualTo(task(1));
          assertThat(seen)
              .singleElement()
              .satisfies(ops -> assertThat(ops).contains("AddV2", "Mul"));
        });
  }

  @BothExecutors
  @DisplayName("CLU-29 a part that fails while running cancels the rest, and its code is kept")
  void failsRunning(boolean async) {
    workers.client(
        async,
        _ -> {
          Tensor queue = emptyQueue(2);
          var function =
              Tf.function((Tensor x) -> {
                Tensor checked = task(1).run(() -> Raw.checkNumerics(x, "bad input"));
                return task(0).run(() -> checked.add(dequeue(queue)));
              });

          assertFails(INVALID_ARGUMENT, "bad input", () -> function.call(Tf.tensor(Float.NaN)));

          Raw.queueEnqueueV2(queue, List.of(Tf.tensor(5f)));
          assertIdle();
          Raw.queueEnqueueV2(queue, List.of(Tf.tensor(5f)));
          assertThat(function.call(Tf.tensor(1f)).toFloat()).isEqualTo(6);
        });
  }

  @BothExecutors
  @DisplayName("CLU-29 a failure while preparing gives its own code, and the next call works")
  void failsPreparing(boolean async) {
    workers.client(
        async,
        cluster -> {
          var fails = new AtomicBoolean(true);
          GraphPasses.of(cluster.context())
              .register(
                  GraphPass.Stage.BEFORE_PLACEMENT,
                  0,
                  _ -> {
                    if (fails.getAndSet(false)) {
                      throw INTERNAL.error("The pass broke.");
                    }
                  });
          var function = overTwoTasks();
          assertFails(INTERNAL, "The pass broke.", () -> function.call(Tf.tensor(1f)));
          assertThat(function.call(Tf.tensor(1f)).toFloat()).isEqualTo(4);

          CustomOp.named("OnlyOnClient")
              .input("x: float32")
              .output("y: float32")
              .kernel(call -> List.of(call.input(0)))
              .register(cluster.context());
          var unknown =
              Tf.function((Tensor x) -> {
                Tensor y = task(1).run(() -> Op.of("OnlyOnClient").input(x).execute().getFirst());
                return task(0).run(y::square);
              });
          assertFails(NOT_FOUND, "OnlyOnClient", () -> unknown.call(Tf.tensor(1f)));
          assertIdle();
        });
  }

  @BothExecutors
  @DisplayName("CLU-30 cancelling a call stops its remote parts")
  void cancelling(boolean async) {
    workers.client(
        async,
        cluster -> {
          Tensor queue = emptyQueue(2);
          var function = Tf.function(() -> task(0).run(() -> dequeue(queue).square()));
          var scope = new Cancellation();
          var call =
              inBackground(
                  cluster.context(), () -> Tf.cancellable(scope, () -> function.call()).toFloat());
          eventually(
              "both parts block",
              () -> workers.load(0).calls() == 1 && workers.load(2).calls() == 1);

          scope.cancel();

          assertFails(CANCELLED, "", () -> Waiting.await(call, new Cancellation()));
          assertIdle();
        });
  }

  @BothExecutors
  @DisplayName("CLU-31 overlapping calls keep their transfers apart, in loops too")
  void overlapping(boolean async) {
    workers.client(
        false,
        cluster -> {
          var function =
              Tf.function((Tensor x) ->
                  Tf.whileLoop(
                          List.of(Tf.tensor(0), x),
                          state -> state.get(0).less(4),
                          state ->
                              List.of(
                                  state.get(0).add(1),
                                  task(1).run(() -> task(0).run(() -> state.get(1).add(1)).mul(2))))
                      .get(1));
          Context context = cluster.context();
          List<CompletableFuture<Float>> calls = new ArrayList<>();
          for (int i = 0; i < 8; i++) {
            Tensor x = Tf.tensor((float) i);
            OpExecutor executor = async ? context.newAsyncExecutor(0) : context.syncExecutor();
            calls.add(inBackground(context, () -> executor.run(() -> function.call(x).toFloat())));
          }
          for (int i = 0; i < calls.size(); i++) {
            assertThat(calls.get(i).join()).isEqualTo(16f * i + 30);
          }
        });
  }

  @BothExecutors
  @DisplayName("CLU-32 workers run the new body of a name")
  void reregistering(boolean async) {
    workers.client(
        async,
        cluster -> {
          Supplier<Float> call =
              () ->
                  task(1).run(() -> Op.of("f").input(Tf.tensor(3f)).execute()).getFirst().toFloat();
          cluster
              .context()
              .registerFunction("f", Tf.function((Tensor x) -> x.add(1)).trace(SCALAR));
          assertThat(call.get()).isEqualTo(4);

          cluster.context().removeFunction("f");
          assertFails(
              NOT_FOUND,
              "'f'",
              () -> Op.of("f").device(task(1).name()).input(Tf.tensor(3f)).execute());
          cluster
              .context()
              .registerFunction("f", Tf.function((Tensor x) -> x.mul(10)).trace(SCALAR));

          assertThat(call.get()).isEqualTo(30);
        });
  }
}
