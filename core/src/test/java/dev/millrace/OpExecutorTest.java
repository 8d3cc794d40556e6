package dev.millrace;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.spi.CustomOp;
import dev.millrace.types.Cancellation;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class OpExecutorTest {
  @AutoClose private final Context context = Context.builder().async(true).build();
  private final Gate gate = Gate.in(context);

  /** Issues an op that fails once the gate opens. */
  private Tensor doomed() {
    return gate.pass().reshape(2);
  }

  private Tensor poisoned() {
    Tensor bad = doomed();
    gate.open(0);
    assertFails(INVALID_ARGUMENT, bad::resolve);
    return bad;
  }

  @Test
  @DisplayName("EAG-14 debug information waits, and gives the dimensions or the error")
  void debugInfo() {
    context.run(() -> {
      assertThat(Tf.zeros(3, 2).debugInfo().onDeviceDims()).containsExactly(3L, 2L);
      assertThat(tensor(1f).neg().debugInfo().onDeviceDims()).isEmpty();
      assertFails(INVALID_ARGUMENT, poisoned()::debugInfo);
    });
  }

  @Test
  @DisplayName("EAG-16 pending tensors know their dtype, and ops take effect in order")
  void pending() throws Throwable {
    Tensor result =
        context.run(() -> {
          Variable v = variable(tensor(1f));
          v.assign(gate.pass());
          v.assign(v.mul(10).reduceSum());
          return v.value();
        });
    assertThat(result.dtype()).isEqualTo(FLOAT32);
    Future<Shape> shape = Gate.blocked(result::shape);
    gate.open(4);
    assertThat(Gate.result(shape)).isEqualTo(Shape.scalar());
    assertThat(result.toFloat()).isEqualTo(40);
  }

  @Test
  @DisplayName("EAG-17 mismatched dtypes are refused at once, and the executor stays healthy")
  void refusedAtOnce() {
    assertFails(INVALID_ARGUMENT, () -> context.run(() -> tensor(1f).add(tensor(1))));
    context.executor().await();
    assertThat(context.run(() -> tensor(1f).neg()).toFloat()).isEqualTo(-1);
  }

  @Test
  @DisplayName("EAG-18 a failure poisons every output, and no earlier tensor")
  void poisonsOutputs() {
    Tensor earlier = context.run(() -> tensor(1f, 2f, 3f).neg());
    for (Tensor part : context.run(() -> earlier.split(2, 0))) {
      assertFails(INVALID_ARGUMENT, part::toFloatArray).hasMessageContaining("Split");
      assertFails(INVALID_ARGUMENT, part::shape);
      assertFails(INVALID_ARGUMENT, part::debugInfo);
    }
    assertThat(earlier.toFloatArray()).containsExactly(-1, -2, -3);
  }

  @Test
  @DisplayName("EAG-19 ops behind a failure never run")
  void skipsTheRest() {
    context.run(() -> {
      Variable v = variable(tensor(1f));
      doomed();
      v.assign(2);
      Tensor unrelated = tensor(1f).neg();
      gate.open(0);
      assertFails(INVALID_ARGUMENT, unrelated::toFloat).hasMessageContaining("Reshape");
      assertThat(context.syncExecutor().run(v::value).toFloat()).isEqualTo(1);
    });
  }

  @Test
  @DisplayName("EAG-20 a failed executor gives its error every time")
  void staysFailed() {
    context.run(this::poisoned);
    for (int i = 0; i < 2; i++) {
      assertFails(INVALID_ARGUMENT, context.executor()::await).hasMessageContaining("Reshape");
      assertFails(INVALID_ARGUMENT, () -> context.run(() -> tensor(1f).neg()))
          .hasMessageContaining("Reshape");
    }
  }

  @Test
  @DisplayName("EAG-21 clearing lets ops run, but a poisoned input fails the executor anew")
  void clearing() {
    context.run(() -> {
      Tensor bad = poisoned();
      context.executor().clearError();
      assertThat(tensor(1f).neg().toFloat()).isEqualTo(-1);
      assertFails(INVALID_ARGUMENT, bad::toFloat);
      assertFails(INVALID_ARGUMENT, bad.neg()::toFloat).hasMessageContaining("Reshape");
      assertFails(INVALID_ARGUMENT, context.executor()::await);
    });
  }

  @Test
  @DisplayName("EAG-22 synchronizing reports the errors of all executors, and clears them")
  void synchronizing() {
    context.run(this::doomed);
    context.newAsyncExecutor(0).run(() -> tensor(1f, 2f, 3f).split(2, 0));
    gate.open(0);
    assertFails(INVALID_ARGUMENT, context::synchronize).hasMessageContainingAll("Reshape", "Split");
    context.synchronize();
  }

  @Test
  @DisplayName("EAG-23 executors serve their own threads, run side by side and fail alone")
  void independent() throws Exception {
    OpExecutor mine = context.newAsyncExecutor(0);
    Tensor bad = mine.run(this::doomed);
    Supplier<Float> other = () -> context.run(() -> tensor(1f).neg().toFloat());
    assertThat(mine.run(() -> CompletableFuture.supplyAsync(other)).get()).isEqualTo(-1);
    gate.open(0);
    assertFails(INVALID_ARGUMENT, bad::toFloat);
    assertThat(other.get()).isEqualTo(-1);
  }

  @Test
  @DisplayName("EAG-24 an op waits for an input that is pending on another executor")
  void crossExecutor() throws Throwable {
    Tensor pending = context.run(gate::pass);
    Tensor queued = context.newAsyncExecutor(0).run(pending::square);
    Future<Tensor> direct = Gate.blocked(() -> context.syncExecutor().run(pending::neg));
    gate.open(3);
    assertThat(queued.toFloat()).isEqualTo(9);
    assertThat(Gate.result(direct).toFloat()).isEqualTo(-3);
  }

  @Test
  @DisplayName("EAG-25 issuing waits at the in-flight limit")
  void limit() throws Throwable {
    OpExecutor two = context.newAsyncExecutor(2);
    Tensor second = two.run(() -> gate.pass().neg());
    Future<Tensor> third = Gate.blocked(() -> two.run(second::neg));
    gate.open(5);
    assertThat(Gate.result(third).toFloat()).isEqualTo(5);
  }

  @Test
  @DisplayName("EAG-26 queued work keeps its released inputs")
  void releasedInputs() {
    Tensor ready = tensor(2f);
    Tensor pending = context.run(gate::pass);
    Tensor sum = context.run(() -> pending.add(ready));
    ready.release();
    pending.release();
    gate.open(3);
    assertThat(sum.toFloat()).isEqualTo(5);
  }

  @Test
  @DisplayName("EAG-27 closing ends queued work, and leaves only resolved values usable")
  void closing() {
    Thread[] worker = new Thread[1];
    CustomOp.named("Spy")
        .stateful()
        .kernel(_ -> {
          worker[0] = Thread.currentThread();
          return List.of();
        })
        .register(context);
    context.run(() -> Op.of("Spy").execute());
    Tensor done = context.run(() -> tensor(1f).neg());
    Tensor resolved = done.resolve();
    Tensor stuck = context.run(() -> Tf.cancellable(new Cancellation(), () -> gate.pass().neg()));
    context.close();
    assertThat(resolved.toFloat()).isEqualTo(-1);
    assertFails(FAILED_PRECONDITION, done::toFloat);
    assertFails(FAILED_PRECONDITION, stuck::toFloat);
    assertFails(FAILED_PRECONDITION, () -> context.run(resolved::neg));
    assertFails(FAILED_PRECONDITION, Context.getDefault()::close);
    org.assertj.core.api.Assertions.assertThatCode(worker[0]::join).doesNotThrowAnyException();
  }

  @Test
  @DisplayName("EAG-28 cancelling ends a blocked op, and no other")
  void cancelling() throws Throwable {
    var scope = new Cancellation();
    OpExecutor sync = context.syncExecutor();
    Future<Tensor> inside = Gate.blocked(() -> sync.run(() -> Tf.cancellable(scope, gate::pass)));
    Tensor queued = context.run(() -> Tf.cancellable(scope, gate::pass));
    Future<Tensor> outside = Gate.blocked(() -> sync.run(gate::pass));
    scope.cancel();
    assertFails(CANCELLED, () -> Gate.result(inside));
    assertFails(CANCELLED, queued::toFloat);
    gate.open(7);
    assertThat(Gate.result(outside).toFloat()).isEqualTo(7);
  }

  @Test
  @DisplayName("EAG-29 a function under a cancelled scope does not run")
  void alreadyCancelled() {
    Variable v = variable(tensor(0));
    var bump =
        function(() -> {
          v.assignAdd(1);
          return v.value();
        });
    var scope = new Cancellation();
    scope.cancel();
    assertFails(CANCELLED, () -> Tf.cancellable(scope, () -> bump.call()));
    assertThat(v.value().toInt()).isZero();
  }

  @Test
  @DisplayName("EAG-30 a callback runs once, unless it was withdrawn or came too late")
  void callbacks() {
    var scope = new Cancellation();
    List<String> ran = new ArrayList<>();
    assertThat(scope.onCancel(() -> ran.add("kept")).isAccepted()).isTrue();
    scope.onCancel(() -> ran.add("withdrawn")).close();
    scope.cancel();
    assertThat(scope.onCancel(() -> ran.add("late")).isAccepted()).isFalse();
    scope.cancel();
    assertThat(ran).containsExactly("kept");
  }

  @Test
  @DisplayName("DEV-04 with one thread, blocked kernels and nested calls still complete")
  void oneThread() {
    try (Context single =
        Context.builder()
            .config(Context.configProto(false, false, 1))
            .threads(1)
            .async(true)
            .build()) {
      Gate own = Gate.in(single);
      var inner = function(own::pass);
      Tensor result = single.run(() -> function(() -> inner.call().neg()).call());
      single.newAsyncExecutor(0).run(() -> Raw.queueEnqueueV2(own.handle(), List.of(tensor(2f))));
      assertThat(result.toFloat()).isEqualTo(-2);
    }
  }
}
