package dev.millrace.parallel;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Op;
import dev.millrace.OpExecutor;
import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.spi.CustomDevice;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ParallelDeviceTest {
  private final Context context = Context.builder().cpuDevices(4).build();
  private final ParallelDevice both = over(Device.cpu(0), Device.cpu(1));

  @AfterEach
  void close() {
    context.close();
  }

  private ParallelDevice over(Device... components) {
    return context.run(() -> ParallelDevice.of(components));
  }

  private Tensor pair(float first, float second) {
    return both.pack(tensor(first), tensor(second));
  }

  private static List<Float> floats(ParallelDevice device, Operand parallel) {
    return device.unpack(parallel).stream().map(Tensor::toFloat).toList();
  }

  @Test
  @DisplayName("DEV-16 value i belongs to component i")
  void packing() {
    Tensor x = pair(1, 2);
    assertThat(floats(both, x)).containsExactly(1f, 2f);
    assertThat(both.unpack(x)).extracting(Tensor::device).isEqualTo(both.components());
    assertFails(INVALID_ARGUMENT, () -> both.pack(tensor(1f))).hasMessageContaining("2 components");
    assertFails(INVALID_ARGUMENT, () -> both.pack(x, x)).hasMessageContaining("already");
    assertFails(INVALID_ARGUMENT, () -> both.unpack(tensor(1f))).hasMessageContaining("CPU:0");
    assertFails(
            INVALID_ARGUMENT,
            () ->
                both.run(
                    () -> Op.of("TPUReplicatedOutput").input(x).attr("num_replicas", 3).execute()))
        .hasMessageContaining("3");
    assertFails(INTERNAL, () -> both.pack(tensor(1f), tensor(1))).hasMessageContaining("int32");
  }

  @Test
  @DisplayName("DEV-17 ops, functions and variables are one for each component")
  void replication() {
    Tensor x = pair(1, 2);
    assertThat(floats(both, both.run(() -> x.mul(x).add(1)))).containsExactly(2f, 5f);
    Variable v = both.run(() -> Tf.variable(tensor(10f)));
    var accumulate =
        Tf.function((Tensor in) -> {
          v.assignAdd(in);
          return v.value();
        });
    both.run(() -> accumulate.call(x));
    assertThat(floats(both, both.run(() -> accumulate.call(x)))).containsExactly(12f, 14f);
    assertThat(both.unpack(v.handle()))
        .extracting(Tensor::backingDevice)
        .isEqualTo(both.components());
    assertThat(both.deviceIds().dtype()).isEqualTo(DType.INT32);
    assertThat(floats(both, both.deviceIds())).containsExactly(0f, 1f);
  }

  @Test
  void variablesThatATraceCreatesAreParallel() {
    List<Variable> made = new ArrayList<>();
    var accumulate =
        Tf.function((Tensor in) -> {
          if (made.isEmpty()) {
            made.add(Tf.variable(tensor(5f)));
            made.add(Tf.variable(Tf.ones().mul(2)));
          }
          made.getFirst().assignAdd(in.mul(made.getLast()));
          return in;
        });
    both.run(() -> accumulate.call(pair(1, 2)));
    assertThat(floats(both, made.getFirst())).containsExactly(7f, 9f);
  }

  @Test
  @DisplayName("DEV-18 components meet, under either kind of executor and inside functions")
  void collectives() {
    var sum =
        Tf.function((Tensor in) -> Tf.cond(in.greater(0), () -> both.allReduceSum(in), () -> in));
    for (OpExecutor executor : List.of(context.syncExecutor(), context.newAsyncExecutor(0))) {
      executor.run(() -> {
        Tensor x = pair(1, 2);
        assertThat(floats(both, both.allReduceSum(x))).containsExactly(3f, 3f);
        assertThat(floats(both, both.run(() -> sum.call(x)))).containsExactly(3f, 3f);
        assertThat(floats(both, both.allReduceMean(x))).containsExactly(1.5f, 1.5f);
        assertThat(floats(both, both.allReduceMax(x))).containsExactly(2f, 2f);
        assertThat(floats(both, both.allReduceMin(x))).containsExactly(1f, 1f);
      });
    }
  }

  @Test
  void gatherAndBroadcastCountInComponentOrder() {
    ParallelDevice shuffled = over(Device.cpu(2), Device.cpu(0), Device.cpu(1));
    Tensor x = shuffled.pack(tensor(1, 2), tensor(3, 4), tensor(5, 6));
    assertThat(shuffled.unpack(shuffled.allGather(x)))
        .allSatisfy(part -> assertThat(part.toIntArray()).containsExactly(1, 2, 3, 4, 5, 6));
    assertThat(shuffled.unpack(shuffled.broadcast(x, 0)))
        .allSatisfy(part -> assertThat(part.toIntArray()).containsExactly(1, 2));
    var traced = Tf.function((Tensor in) -> shuffled.broadcast(in, 2).add(1));
    assertThat(shuffled.unpack(shuffled.run(() -> traced.call(x))))
        .allSatisfy(part -> assertThat(part.toIntArray()).containsExactly(6, 7));
    assertFails(INVALID_ARGUMENT, () -> shuffled.broadcast(x, 3)).hasMessageContaining("3 devices");
    ParallelDevice twice = over(Device.cpu(0), Device.cpu(0));
    assertFails(INVALID_ARGUMENT, () -> twice.allReduceSum(twice.deviceIds()))
        .hasMessageContaining("distinct");
  }

  @Test
  @DisplayName("DEV-19 only constants that are created on the device are broadcast")
  void ordinaryInputs() {
    Tensor outside = tensor(5f);
    Tensor x = pair(1, 2);
    assertFails(INVALID_ARGUMENT, () -> both.run(() -> x.add(outside)))
        .hasMessageContaining("Pack");
    assertThat(floats(both, both.run(() -> x.add(tensor(5f))))).containsExactly(6f, 7f);
    Tensor constant = both.run(() -> Op.of("_EagerConst").input(outside).execute().getFirst());
    assertThat(floats(both, constant)).containsExactly(5f, 5f);
  }

  @Test
  @DisplayName("DEV-20 an op with a parallel input must be placed")
  void unplaced() {
    assertFails(INTERNAL, () -> context.run(() -> pair(1, 2).square()))
        .hasMessageContainingAll("run()", "unpack");
  }

  @Test
  @DisplayName("DEV-21 nothing is copied on or off, except off a single component")
  void copies() {
    ParallelDevice one = over(Device.cpu(1));
    context.run(() -> {
      assertFails(UNIMPLEMENTED, () -> tensor(1f).copyTo(both.device()))
          .hasMessageContaining("Pack");
      assertFails(UNIMPLEMENTED, () -> pair(1, 2).copyTo(Device.cpu(0)))
          .hasMessageContaining("Unpack");
      assertFails(UNIMPLEMENTED, () -> pair(1, 2).resolve()).hasMessageContaining("Unpack");
      assertThat(one.pack(tensor(4f)).copyTo(Device.cpu(0)).toFloat()).isEqualTo(4);
    });
  }

  @Test
  @DisplayName("DEV-22 components may differ in shape")
  void shapes() {
    assertThat(both.pack(Tf.zeros(2, 3), Tf.zeros(1, 3)).shape()).isEqualTo(Shape.of(-1, 3));
    Tensor ragged = both.pack(Tf.ones(2), Tf.ones(3, 1));
    assertFails(UNIMPLEMENTED, ragged::shape).hasMessageContaining("rank");
    assertThat(floats(both, both.run(() -> Tf.size(ragged)))).containsExactly(2f, 3f);
  }

  /** Fails where {@code divisor} is 0, and otherwise waits for the other component. */
  private Tensor divideThenMeet(int first, int second) {
    var function =
        Tf.function((Tensor divisor) -> both.allReduceSum(Raw.floorDiv(tensor(6), divisor)));
    Tensor divisors = both.pack(tensor(first), tensor(second));
    return both.run(() -> function.call(divisors));
  }

  @Test
  @DisplayName("DEV-23 a failure cancels the other components, and is the error")
  void failure() {
    assertFails(INVALID_ARGUMENT, () -> divideThenMeet(1, 0)).hasMessageContaining("zero");
    assertFails(INVALID_ARGUMENT, () -> divideThenMeet(0, 1)).hasMessageContaining("zero");

    var started = new CyclicBarrier(3);
    var ended = new AtomicInteger();
    ParallelDevice three =
        over(
            failing(0, CANCELLED, started, ended),
            failing(1, ABORTED, started, ended),
            failing(2, DATA_LOSS, started, ended));
    assertFails(ABORTED, () -> three.run(() -> tensor(1f).square())).hasMessage("Device 1");
    assertThat(ended).hasValue(3);

    var scope = new Cancellation();
    scope.cancel();
    assertFails(CANCELLED, () -> Tf.cancellable(scope, () -> divideThenMeet(1, 1)))
        .hasMessageContaining("cancelled");
  }

  /** Returns a device whose ops fail once all parties have started. */
  private Device failing(int index, StatusCode code, CyclicBarrier started, AtomicInteger ended) {
    Device name = Device.of("/job:localhost/replica:0/task:0/device:FAIL:" + index);
    CustomDevice.register(
        context,
        name.name(),
        _ ->
            _ -> {
              assertDoesNotThrow(() -> started.await());
              ended.incrementAndGet();
              throw code.error("Device %d", index);
            });
    return name;
  }

  @Test
  @DisplayName("DEV-24 waiting for queued ops drains every component")
  void asynchronousFailure() {
    var started = new CyclicBarrier(3);
    var ended = new AtomicInteger();
    ParallelDevice device =
        over(failing(0, CANCELLED, started, ended), failing(1, ABORTED, started, ended));
    OpExecutor executor = context.newAsyncExecutor(0);
    Tensor pending = executor.run(() -> device.run(() -> tensor(1f).square()));
    assertThat(ended).hasValue(0);
    assertDoesNotThrow(() -> started.await());
    assertFails(ABORTED, context::synchronize).hasMessage("Device 1");
    assertThat(ended).hasValue(2);
    assertFails(ABORTED, () -> device.unpack(pending)).hasMessage("Device 1");
    assertThat(executor.run(() -> floats(both, divideThenMeet(2, 3)))).containsExactly(5f, 5f);
  }

  @Test
  @DisplayName("DEV-25 the op after a failed one runs normally")
  void afterFailure() {
    var function =
        Tf.function((Tensor divisor) -> both.allReduceSum(Raw.floorDiv(tensor(6), divisor)));
    for (int i = 0; i < 20; i++) {
      Tensor bad = both.pack(tensor(i % 2), tensor(1 - i % 2));
      assertFails(INVALID_ARGUMENT, () -> both.run(() -> function.call(bad)));
      assertThat(floats(both, both.run(() -> function.call(both.pack(tensor(2), tensor(3))))))
          .containsExactly(5f, 5f);
    }
  }

  @Test
  @DisplayName("DEV-26 a nested tensor unpacks one level at a time")
  void nested() {
    ParallelDevice outer = over(both.device(), Device.cpu(2));
    Tensor x = outer.pack(pair(1, 2), tensor(3f));
    List<Tensor> parts =
        outer.unpack(outer.run(() -> x.mul(10).add(outer.deviceIds().cast(DType.FLOAT32))));
    assertThat(floats(both, parts.getFirst())).containsExactly(10f, 20f);
    assertThat(parts.getLast().toFloat()).isEqualTo(31);
    assertThat(floats(both, outer.unpack(outer.allReduceSum(x)).getFirst()))
        .containsExactly(6f, 6f);
    assertThat(outer.unpack(outer.broadcast(x, 1)).getLast().toFloat()).isEqualTo(2);
  }

  @Test
  @DisplayName("DEV-27 the collectives of several threads pair up")
  void threads() throws Exception {
    var sum = Tf.function((Tensor in) -> both.allReduceSum(in));
    List<Callable<Boolean>> tasks =
        IntStream.range(0, 8)
            .<Callable<Boolean>>mapToObj(n ->
                () -> {
                  OpExecutor executor =
                      n % 2 == 0 ? context.syncExecutor() : context.newAsyncExecutor(0);
                  for (int i = 0; i < 25; i++) {
                    Tensor x = pair(n, 100 * i);
                    assertThat(floats(both, executor.run(() -> both.run(() -> sum.call(x)))))
                        .containsOnly(n + 100f * i);
                  }
                  return true;
                })
            .toList();
    try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
      for (Future<Boolean> done : threads.invokeAll(tasks)) {
        assertThat(done.get()).isTrue();
      }
    }
  }

  @Test
  @DisplayName("DEV-28 each value is printed under its device")
  void printing() {
    assertThat(both.pack(tensor(1, 2), tensor(new int[] {3})).toString())
        .isEqualTo("{\"CPU:0\": [1, 2], \"CPU:1\": [3]}");
  }

  @Test
  void theTapeGivesEachComponentItsGradient() {
    Tensor x = both.pack(tensor(1f, 2f), tensor(new float[] {4}));
    Variable w = both.run(() -> Tf.variable(tensor(3f)));
    var scaled = Tf.function((Tensor in) -> in.mul(w).square());
    both.run(() -> {
      var outer = new GradientTape();
      Tensor slope =
          outer.record(() -> {
            var tape = new GradientTape();
            return tape.gradient(tape.record(() -> scaled.call(x).reduceMean()), w);
          });
      assertThat(floats(both, slope)).containsExactly(15f, 96f);
      assertThat(floats(both, outer.gradient(slope, w))).containsExactly(5f, 32f);
    });
  }

  @Test
  void theTapeFollowsPackingAndSums() {
    Tensor a = tensor(2f);
    Tensor b = tensor(3f);
    context.run(() -> {
      var tape = new GradientTape();
      Tensor y =
          tape.record(() -> {
            Tensor x = both.pack(a.mul(2), b);
            return both.unpack(both.run(() -> both.allReduceSum(x.mul(x)))).getLast().mul(a);
          });
      assertThat(y.toFloat()).isEqualTo(50);
      assertThat(tape.gradient(y, a).toFloat()).isEqualTo(57);
      assertThat(tape.gradient(y, b).toFloat()).isEqualTo(12);
    });
  }

  @Test
  void underATapeEachComponentTakesItsOwnBranch() {
    Tensor x = pair(3, -2);
    var bent = Tf.function((Tensor in) -> Tf.cond(in.greater(0), in::square, () -> in.mul(7)));
    var tape = new GradientTape();
    Tensor slope = both.run(() -> tape.gradient(tape.record(() -> bent.call(x)), x));
    assertThat(floats(both, slope)).containsExactly(6f, 7f);
  }

  @Test
  void badComponentsAndUseInATraceAreRefused() {
    assertFails(INVALID_ARGUMENT, this::over).hasMessageContaining("at least one");
    assertFails(INVALID_ARGUMENT, () -> over(Device.cpu(9)))
        .hasMessageContainingAll("CPU:9", "CPU:3");
    assertFails(
            FAILED_PRECONDITION,
            () -> Tf.function((Tensor in) -> both.run(in::square)).call(tensor(1f)))
        .hasMessageContaining("traced");
  }
}
