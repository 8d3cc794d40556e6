package dev.millrace.spi;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.Variable;
import dev.millrace.model.SavedModel;
import dev.millrace.nn.Optimizer;
import dev.millrace.types.DType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplayTest {
  private static final Device HEAP = Device.of("HEAP:0");

  private final Context cpuOnly = Context.getDefault();
  private final CapturingAccelerator device = new CapturingAccelerator();
  private final Tensor weights = Rng.seeded(0).normal(8, 8).mul(0.4);
  private Accelerators.Registration registration;
  private Context context;

  @BeforeEach
  void register() {
    registration = Accelerators.register(device);
    context = Context.builder().build();
  }

  @AfterEach
  void everythingIsFreed() {
    context.close();
    registration.close();
    assertThat(device.live).isEmpty();
    assertThat(device.openGraphs).isZero();
  }

  private Tensor batch(int seed, int rows) {
    return cpuOnly.run(() -> Rng.seeded(seed).normal(rows, 8));
  }

  private Tensor batch(int seed) {
    return batch(seed, 4);
  }

  /** Six kernels, with aliases between them. */
  private Tensor layers(Tensor x) {
    Tensor y = x;
    for (int i = 0; i < 3; i++) {
      y = y.matmul(weights).reshape(-1).tanh().reshape(-1, 8);
    }
    return y;
  }

  /** Calls a function so many times, and reads its results only at the end. */
  private void assertAgreesWithCpu(
      Function<Tensor, Tensor> body, int calls, IntFunction<Tensor> inputs) {
    TracedFunction<Tensor> traced = function(body);
    assertAgreesWithCpu(traced, body, calls, inputs);
  }

  private void assertAgreesWithCpu(
      TracedFunction<Tensor> traced,
      Function<Tensor, Tensor> body,
      int calls,
      IntFunction<Tensor> inputs) {
    List<Tensor> results = new ArrayList<>();
    for (int i = 0; i < calls; i++) {
      Tensor input = inputs.apply(i);
      results.add(context.run(() -> traced.call(input)));
    }
    for (int i = 0; i < calls; i++) {
      assertClose(results.get(i), body.apply(inputs.apply(i)));
    }
  }

  private static void assertClose(Tensor actual, Tensor expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(actual.toFloatArray()).containsExactly(expected.toFloatArray(), within(1e-5f));
  }

  private TracedFunction<Tensor> recorded() {
    TracedFunction<Tensor> traced = function(this::layers);
    assertAgreesWithCpu(traced, this::layers, 3, this::batch);
    assertThat(device.launches).isOne();
    return traced;
  }

  @Test
  void theThirdCallIsCapturedAndLaterOnesRunNoKernel() {
    assertAgreesWithCpu(this::layers, 10, this::batch);
    assertThat(List.of(device.captures, device.launches, device.copyCalls))
        .containsExactly(1, 8, 8);
    assertThat(device.ran).hasSize(3 * 6);
    assertThat(device.uploads).isEqualTo(1 + 10);
  }

  @Test
  void aRecordingReusesItsOwnBlocksAndAReplayLeavesNoneBehind() {
    var total = function((Tensor in) -> layers(layers(in)).abs());
    context.run(() -> IntStream.range(0, 10).forEach(i -> total.call(batch(i))));
    assertThat(device.launches).isEqualTo(8);
    // The weights, the input, and two blocks that the kernels take turns to write.
    assertThat(Accelerators.memory(HEAP).inUse()).isEqualTo(4 * 256);
  }

  @Test
  void aResidentInputIsCopiedInOnlyWhenItIsAnotherValue() {
    TracedFunction<Tensor> traced = recorded();
    List<Tensor> inputs = context.run(() -> List.of(batch(1).copyTo(HEAP), batch(2).copyTo(HEAP)));
    List<Integer> copyCalls = new ArrayList<>();
    for (Tensor input : List.of(inputs.get(0), inputs.get(0), batch(3), inputs.get(0))) {
      int before = device.copyCalls;
      assertClose(context.run(() -> traced.call(input)), layers(input));
      copyCalls.add(device.copyCalls - before);
    }
    assertThat(copyCalls).containsExactly(2, 1, 1, 2);
    assertClose(context.run(() -> traced.call(inputs.get(1))), layers(batch(2)));
  }

  @Test
  void aVariableInTheHeapIsUploadedOnceAndItsChangesAreSeen() {
    context.run(() -> {
      Variable scale = variable(tensor(1f));
      scale.assign(tensor(2f));
      var traced = function((Tensor in) -> layers(in.mul(scale)));
      IntStream.range(0, 6).forEach(i -> traced.call(batch(i)));
      assertThat(device.uploads).isEqualTo(2 + 6);
      scale.assign(tensor(3f));
      assertClose(traced.call(batch(0)), cpuOnly.run(() -> layers(batch(0).mul(3))));
      assertThat(device.launches).isEqualTo(5);
    });
  }

  @Test
  void eachShapeHasItsOwnRecording() {
    var traced = function(this::layers).trace(TensorSpec.of("x", DType.FLOAT32, -1, 8));
    for (int i = 0; i < 35; i++) {
      Tensor input = batch(i, i % 7);
      assertClose(context.run(() -> traced.call(input)), layers(input));
    }
    assertThat(device.captures).isEqualTo(7);
  }

  @Test
  void shortRunsAndProfiledRunsAreNotCaptured() {
    assertAgreesWithCpu(x -> x.matmul(weights).tanh(), 5, this::batch);
    context.collectRunMetadata(true);
    assertAgreesWithCpu(this::layers, 5, this::batch);
    assertThat(context.exportRunMetadata().steps())
        .filteredOn(step -> step.op().equals("MatMul"))
        .hasSize(5 * 3);
    assertThat(device.captures).isZero();
  }

  @Test
  void aRunThatWritesMuchIsNotCaptured() {
    Accelerators.limitMemory(HEAP, 1 << 28);
    device.ops.remove("_FusedElementwise");
    var traced = function((Tensor in) -> in.tanh().neg().tanh().relu().square().sqrt());
    context.run(() -> {
      Tensor large = cpuOnly.run(() -> Tf.ones(5 << 20)).copyTo(HEAP);
      IntStream.range(0, 3).forEach(_ -> traced.call(large));
      assertThat(device.captures).isZero();
      IntStream.range(0, 3).forEach(_ -> traced.call(batch(0)));
      assertThat(device.captures).isOne();
    });
  }

  @Test
  void independentWorkOnTheHostDoesNotBreakARun() {
    Function<Tensor, Tensor> body =
        x -> {
          Tensor y = x;
          for (int i = 0; i < 4; i++) {
            y = y.matmul(weights).add(Raw.roll(x, tensor(i), tensor(0))).tanh();
          }
          return y;
        };
    assertAgreesWithCpu(body, 4, this::batch);
    assertThat(List.of(device.captures, device.launches)).containsExactly(1, 2);
  }

  @Test
  void aStepThatReadsOnTheHostSplitsItsRun() {
    // The device takes a Sum's axis on the host; of a BroadcastTo, only the shape rule reads.
    Tensor ones = Tf.ones(8, 8);
    var traced =
        function((Tensor x, Tensor axis, Tensor shape) -> {
          Tensor sums = layers(x).reduceSum(0).mul(Raw.sum(layers(ones.mul(x)), axis));
          return layers(Raw.broadcastTo(sums, shape));
        });
    for (int i = 0; i < 8; i++) {
      Tensor x = batch(i, 8);
      Tensor axis = tensor(i % 2);
      Tensor shape = tensor(1 + i % 3, 8);
      assertClose(context.run(() -> traced.call(x, axis, shape)), traced.call(x, axis, shape));
    }
    assertThat(device.launches).isPositive();
    assertThat(device.captures).isEqualTo(device.openGraphs);
  }

  @Test
  void indicesAreCheckedBeforeEachLaunchAndTheErrorNamesTheNode() {
    Function<Tensor, Tensor> body = ids -> layers(weights.gather(ids));
    var traced = function(body);
    Runnable bad = () -> context.run(() -> traced.call(tensor(1, 8)));
    String expected = catchThrowable(bad::run).getMessage();
    assertAgreesWithCpu(traced, body, 5, i -> tensor(i, 7 - i));
    assertFails(INVALID_ARGUMENT, bad::run).hasMessage(expected).hasMessageContaining("GatherV2");
    assertAgreesWithCpu(traced, body, 1, _ -> tensor(0, 0));
    assertThat(List.of(device.captures, device.launches)).containsExactly(1, 4);
  }

  @Test
  void indicesThatTheRunComputesAreCheckedBetweenItsParts() {
    Function<Tensor, Tensor> body =
        x -> layers(weights.gather(layers(x).mul(0).add(x).cast(DType.INT32).reshape(8)));
    var traced = function(body);
    assertAgreesWithCpu(traced, body, 6, i -> Tf.ones(1, 8).mul(i));
    assertThat(device.openGraphs).isEqualTo(2);
    Tensor outside = Tf.ones(1, 8).mul(9);
    assertFails(INVALID_ARGUMENT, () -> context.run(() -> traced.call(outside)));
  }

  /** Returns the losses of some steps, and then the moving averages that they kept. */
  private Tensor train(int steps) {
    List<Variable> layers = new ArrayList<>();
    List<Variable> averages = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      layers.add(variable(weights));
      averages.add(variable(tensor(0f)));
    }
    Optimizer optimizer = Optimizer.adam(0.01);
    Function<Tensor, Tensor> loss =
        x -> {
          Tensor y = x;
          for (int i = 0; i < layers.size(); i++) {
            y = y.matmul(layers.get(i)).tanh();
            averages.get(i).assignSub(averages.get(i).sub(y.reduceMean()).mul(0.1));
          }
          return y.square().reduceMean();
        };
    var step = function((Tensor x) -> optimizer.minimize(() -> loss.apply(x), layers));
    List<Tensor> results = new ArrayList<>();
    IntStream.range(0, steps).forEach(i -> results.add(step.call(batch(i))));
    averages.forEach(average -> results.add(average.value()));
    return Tf.stack(results, 0);
  }

  @Test
  void aTrainingStepIsOneRunAndItsUpdates() {
    Supplier<Tensor> training = () -> train(8);
    assertClose(context.run(training), training.get());
    assertThat(List.of(device.captures, device.launches)).containsExactly(1, 6);
  }

  @Test
  void aReadStaysBehindTheUpdateOfItsVariableWhateverItsHandle() {
    context.run(() -> {
      Variable v = variable(batch(0));
      Function<Tensor, Tensor> bound =
          x -> {
            Tensor old = v.value();
            v.assign(layers(x));
            return v.sub(old);
          };
      Function<Tensor, Tensor> passed =
          handle -> {
            Raw.assignAddVariableOp(handle, layers(v.value()));
            return v.value();
          };
      assertClose(function(bound).call(batch(1)), layers(batch(1)).sub(batch(0)));
      Tensor expected = v.add(layers(v.value()));
      assertClose(function(passed).call(v.handle()), expected);
    });
  }

  @Test
  void recordingsMakeRoomForTensors() {
    TracedFunction<Tensor> traced = recorded();
    Accelerators.limitMemory(HEAP, Accelerators.memory(HEAP).reserved());
    long room = Accelerators.memory(HEAP).limit() - 512;
    Tensor filler = Tf.ones(room / Float.BYTES);
    context.run(() -> filler.copyTo(HEAP)).release();
    assertThat(device.openGraphs).isZero();
    Accelerators.limitMemory(HEAP, 1 << 20);
    assertAgreesWithCpu(traced, this::layers, 10, this::batch);
    assertThat(device.openGraphs).isOne();
  }

  @Test
  void withoutRoomForARecordingTheStepsRunOneByOne() {
    Accelerators.limitMemory(HEAP, 3 * 256);
    var traced = function((Tensor in) -> layers(in).abs());
    for (int i = 0; i < 6; i++) {
      Tensor input = batch(i);
      assertClose(context.run(() -> traced.call(input)), layers(input).abs());
    }
    assertThat(List.of(device.captures, device.launches)).containsExactly(1, 0);
  }

  @Test
  void aReplayWithoutRoomForItsOutputsGivesUpItsRecording() {
    Accelerators.limitMemory(HEAP, 7 * 256);
    assertAgreesWithCpu(this::layers, 5, this::batch);
    assertThat(List.of(device.launches, device.openGraphs)).containsExactly(1, 0);
  }

  @Test
  void aCaptureThatFailsIsSeldomTriedAgain() {
    device.captureFailure = UNIMPLEMENTED.error("This kernel cannot be captured.");
    assertAgreesWithCpu(this::layers, 20, this::batch);
    assertThat(List.of(device.captures, device.launches)).containsExactly(2, 0);
  }

  @Test
  void aFailureOfTheStreamSpoilsTheResultAndTheRecording() {
    TracedFunction<Tensor> traced = recorded();
    Tensor spoiled = context.run(() -> traced.call(batch(0)));
    device.nextFailure = DATA_LOSS.error("The bus failed.");
    assertFails(DATA_LOSS, spoiled::toFloatArray);
    assertAgreesWithCpu(traced, this::layers, 10, this::batch);
    assertThat(List.of(device.captures, device.openGraphs)).containsExactly(2, 1);
  }

  private SavedModel load(Path folder) {
    SavedModel.save(folder, function(this::layers).trace(TensorSpec.of("x", DType.FLOAT32, 4, 8)));
    return SavedModel.loader().device(HEAP).load(folder);
  }

  @Test
  void manyThreadsCallOneModel(@TempDir Path folder) throws InterruptedException {
    SavedModel model = load(folder.resolve("model"));
    Tensor[] results = new Tensor[200];
    List<Thread> threads = new ArrayList<>();
    for (int first = 0; first < 4; first++) {
      IntStream calls = IntStream.iterate(first, i -> i < results.length, i -> i + 4);
      threads.add(
          Thread.ofPlatform().start(() -> calls.forEach(i -> results[i] = model.call(batch(i)))));
    }
    for (Thread thread : threads) {
      thread.join();
    }
    for (int i = 0; i < results.length; i++) {
      assertClose(results[i], layers(batch(i)));
    }
    assertThat(device.openGraphs).isOne();
    assertThat(device.launches).isGreaterThan(100);
  }

  @Test
  void aRecordingGoesWithItsModel(@TempDir Path folder) {
    callThrice(load(folder.resolve("model")));
    assertThat(device.openGraphs).isOne();
    for (int i = 0; i < 20 && Accelerators.memory(HEAP).inUse() > 0; i++) {
      System.gc();
    }
    assertThat(device.openGraphs).isZero();
  }

  private void callThrice(SavedModel model) {
    IntStream.range(0, 3).forEach(i -> assertClose(model.call(batch(i)), layers(batch(i))));
  }
}
