package dev.millrace.spi;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.Tf.variable;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Op;
import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.RunMetadata;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.Variable;
import dev.millrace.graph.ArgSignature;
import dev.millrace.graph.StandardOps;
import dev.millrace.model.Checkpoint;
import dev.millrace.nn.Optimizer;
import dev.millrace.types.DType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ResidentVariablesTest {
  private static final Device HEAP = Device.of("HEAP:0");
  private static final Device CPU = Device.cpu(0);

  private final Context cpuOnly = Context.getDefault();
  private final MirrorAccelerator device = new MirrorAccelerator();
  private final Tensor ones = Tf.ones(4, 2);
  private Accelerators.Registration registration;
  private Context context;

  @BeforeEach
  void register() {
    registration = Accelerators.register(device);
    context = Context.builder().build();
  }

  @AfterEach
  void withdraw() {
    context.close();
    registration.close();
    assertThat(device.live).isEmpty();
  }

  /** Returns a variable of twos, whose value only the device has. */
  private Variable resident() {
    Variable w = variable(ones);
    w.assignAdd(ones);
    return w;
  }

  @Test
  void aVariableOutlastsItsDevice() {
    Variable w = context.run(this::resident);
    registration.close();
    assertThat(w.value().toFloatArray()).containsOnly(2);
    w.assignAdd(ones);
    assertThat(w.value().toFloatArray()).containsOnly(3);
  }

  private void assertAgreesWithCpu(double tolerance, Supplier<Tensor> body) {
    double[] expected = cpuOnly.run(() -> body.get().cast(DType.FLOAT64)).toDoubleArray();
    assertThat(context.run(() -> body.get().cast(DType.FLOAT64)).toDoubleArray())
        .containsExactly(expected, within(tolerance));
  }

  static Stream<Supplier<Optimizer>> optimizers() {
    return Stream.of(
        () -> Optimizer.sgd(0.1),
        () -> Optimizer.nesterov(0.1, 0.9),
        () -> Optimizer.adamW(0.1, 0.01),
        () -> Optimizer.rmsProp(0.01),
        () -> Optimizer.adagrad(0.1));
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void aTracedStepMovesOnlyItsBatchAndItsLoss(Supplier<Optimizer> kind) {
    Tensor x = Rng.seeded(1).normal(8, 16);
    context.run(() -> {
      Variable w = variable(Rng.seeded(2).normal(16, 32));
      Variable b = variable(Tf.zeros(32));
      Optimizer optimizer = kind.get();
      TracedFunction<Tensor> step =
          function((Tensor in) ->
              optimizer.minimize(() -> in.matmul(w).add(b).tanh().square().reduceMean(), w, b));
      Supplier<Float> loss = () -> step.call(x).toFloat();
      float first = loss.get();
      IntStream.range(0, 3).forEach(_ -> assertThat(loss.get()).isFinite());
      long up = device.bytesUp;
      long down = device.bytesDown;
      assertThat(loss.get()).isLessThan(first);
      assertThat(device.bytesUp - up).isBetween(8L * 16 * 4, 8L * 16 * 4 + 2 * Long.BYTES);
      assertThat(device.bytesDown - down).isEqualTo(Float.BYTES);
    });
  }

  @Test
  void oldValuesGoBackToThePoolAtOnce() {
    context.run(() -> {
      Variable w = resident();
      Variable average = resident();
      var step =
          function((Tensor in) -> {
            w.assignSub(w.mul(in).mul(0.5));
            average.assign(w.add(average).mul(0.5));
            return tensor("done");
          });
      step.call(ones);
      step.call(ones);
      MemoryStatistics before = Accelerators.memory(HEAP);
      IntStream.range(0, 50).forEach(_ -> step.call(ones));
      assertThat(Accelerators.memory(HEAP).inUse()).isLessThanOrEqualTo(before.inUse());
      assertThat(Accelerators.memory(HEAP).reserved()).isEqualTo(before.reserved());
      assertThat(device.downloads).isZero();
      assertThat(w.value().toFloatArray()).containsOnly(0x1p-51f);
    });
  }

  static Stream<String> optimizerOps() {
    return StandardOps.names().stream()
        .filter(op -> op.matches("Resource(Sparse)?Apply.*"))
        .sorted();
  }

  private static Tensor applyTwice(String name, DType dtype, Tensor rows) {
    var rng = Rng.seeded(3);
    List<Variable> variables = new ArrayList<>();
    Op op = Op.of(name);
    long[] gradient = {name.contains("Sparse") ? rows.shape().size(0) : 4, 2};
    for (ArgSignature input : StandardOps.get(name).inputs()) {
      Tensor value;
      if (input.type() == DType.RESOURCE) {
        double least = input.name().equals("ms") ? 4 : 0.5;
        variables.add(variable(CPU.run(() -> rng.uniform(4, 2).add(least).cast(dtype))));
        value = variables.getLast().handle();
      } else {
        value =
            switch (input.name()) {
              case "grad", "delta" -> CPU.run(() -> rng.normal(gradient).cast(dtype));
              case "indices" -> rows;
              case "global_step" -> tensor(3L);
              case "lr_power" -> Tf.scalar(dtype, -0.5);
              default -> Tf.scalar(dtype, 0.25);
            };
      }
      op = op.input(value);
    }
    op.execute();
    op.execute();
    return Tf.stack(variables.stream().map(Variable::value).toList(), 0);
  }

  @ParameterizedTest
  @MethodSource("optimizerOps")
  void everyOptimizerOpAgreesWithTheCpu(String op) {
    assertAgreesWithCpu(1e-6, () -> applyTwice(op, DType.FLOAT32, tensor(3, 1)));
    assertThat(device.ran.contains("_FusedElementwise")).isEqualTo(!op.endsWith("PowerSign"));
    assertAgreesWithCpu(1e-14, () -> applyTwice(op, DType.FLOAT64, tensor(3, 1)));
    assertAgreesWithCpu(0, () -> applyTwice(op, DType.FLOAT16, tensor(3, 1)));
    assertAgreesWithCpu(1e-6, () -> applyTwice(op, DType.FLOAT32, tensor(3, 1, 3)));
  }

  @Test
  void rowsAreScatteredAndGatheredOnTheDevice() {
    assertAgreesWithCpu(
        0,
        () -> {
          Variable table = resident();
          table.scatterAdd(tensor(3, 0, 3), Tf.ones(3, 2));
          table.scatterUpdate(tensor(1), tensor(7f, 8f));
          Raw.resourceScatterSub(table.handle(), tensor(0, 1).reshape(1, 2), tensor(0.5f));
          Tensor rows = table.gather(tensor(3L, 1L, 0L));
          assertThat(device.downloads).isZero();
          return rows;
        });
    assertThat(device.ran)
        .containsSubsequence(
            "TensorScatterAdd", "TensorScatterUpdate", "TensorScatterSub", "GatherV2");
  }

  @Test
  void rowsOfATableInTheHeapAreGatheredThere() {
    Tensor rows = context.run(() -> variable(ones).gather(tensor(1)));
    assertThat(rows.toFloatArray()).containsExactly(1, 1);
    assertThat(device.uploads).isZero();
  }

  @Test
  void aRefusedUpdateChangesNothing() {
    context.run(() -> {
      Variable w = resident();
      assertFails(INVALID_ARGUMENT, () -> w.scatterAdd(tensor(0, 4), Tf.ones(2, 2)))
          .hasMessageContaining("ResourceScatterAdd");
      assertFails(INVALID_ARGUMENT, () -> Raw.assignAddVariableOp(w.handle(), tensor(1f, 1f)))
          .hasMessageContaining("has shape [4, 2]");
      assertFails(
          INVALID_ARGUMENT,
          () -> Raw.resourceApplyGradientDescent(w.handle(), tensor(1f), tensor(1f, 1f)));
      assertThat(w.value().toFloatArray()).containsOnly(2);
    });
  }

  @Test
  void theCpuUpdatesAResidentValueWithoutChangingWhatWasRead() {
    device.ops.remove("TensorScatterAdd");
    context.run(() -> {
      Variable w = resident();
      Tensor before = w.value();
      w.scatterAdd(tensor(0), tensor(1f, 2f));
      assertThat(w.value().device()).matches(CPU::matches);
      w.assignAdd(ones);
      CPU.run(() -> w.assignSub(ones));
      assertThat(w.value().toFloatArray()).containsExactly(3, 4, 2, 2, 2, 2, 2, 2);
      assertThat(before.toFloatArray()).containsOnly(2);
    });
  }

  @Test
  void aValueThatWasReadOutlivesLaterUpdates() {
    context.run(() -> {
      Variable w = resident();
      Tensor eager = w.value();
      Tensor traced =
          function(
                  () -> {
                    Tensor old = w.value();
                    IntStream.range(0, 4).forEach(_ -> w.assignAdd(ones));
                    return w.sub(old);
                  })
              .call();
      IntStream.range(0, 4).forEach(_ -> w.assignAdd(ones));
      assertThat(eager.toFloatArray()).containsOnly(2);
      assertThat(traced.toFloatArray()).containsOnly(4);
      assertThat(w.value().toFloatArray()).containsOnly(10);
    });
  }

  @Test
  void anAssignedValueStaysWhereItIsUnlessTheCpuIsAskedFor() {
    context.run(() -> {
      Tensor there = ones.neg();
      Variable w = variable(there);
      assertThat(w.value().device()).matches(HEAP::matches);
      assertThat(device.downloads).isZero();
      assertThat(function((Tensor in) -> in.mul(w)).call(ones).toFloatArray()).containsOnly(-1);
      CPU.run(() -> w.assign(there));
      assertThat(w.value().device()).matches(CPU::matches);
    });
  }

  @Test
  void updatesFromManyThreadsAreAtomic() {
    Variable w = context.run(this::resident);
    var step =
        function((Tensor in) -> {
          w.assignAdd(in.mul(in));
          return w.neg();
        });
    assertThat(
            IntStream.range(0, 400)
                .parallel()
                .mapToObj(i ->
                    context.run(() -> {
                      if (i % 4 == 0) {
                        CPU.run(() -> w.assignAdd(ones));
                      }
                      return step.call(ones).toFloatArray();
                    })))
        .allSatisfy(seen -> assertThat(seen).containsOnly(seen[0]));
    assertThat(context.run(w::value).toFloatArray()).containsOnly(502);
  }

  @Test
  void aCheckpointTakesTheValuesAndLeavesThemOnTheDevice(@TempDir Path folder) {
    context.run(() -> {
      Variable w = resident();
      Checkpoint checkpoint = Checkpoint.of(Map.of("w", w));
      Path saved = checkpoint.save(folder);
      assertThat(device.bytesDown).isEqualTo(8 * Float.BYTES);
      long inUse = Accelerators.memory(HEAP).inUse();
      w.assignAdd(ones);
      assertThat(Accelerators.memory(HEAP).inUse()).isLessThanOrEqualTo(inUse);
      checkpoint.restore(saved);
      w.assignAdd(ones);
      assertThat(w.value().toFloatArray()).containsOnly(3);
    });
  }

  @Test
  void aFailureOfTheStreamSpoilsAVariableUntilItIsAssigned() {
    context.run(() -> {
      Variable w = resident();
      device.nextFailure = DATA_LOSS.error("The bus failed.");
      assertFails(DATA_LOSS, () -> w.value().toFloatArray());
      assertFails(DATA_LOSS, () -> w.assignAdd(ones));
      w.assign(ones);
      w.assignAdd(ones);
      assertThat(w.value().toFloatArray()).containsOnly(2);
    });
  }

  @Test
  void runMetadataTellsWhereAnUpdateRan() {
    context.collectRunMetadata(true);
    context.run(() -> {
      variable(ones).assignAdd(ones);
      variable(tensor(1)).assignAdd(1);
    });
    assertThat(context.exportRunMetadata().steps())
        .filteredOn(step -> step.op().equals("AssignAddVariableOp"))
        .extracting(RunMetadata.Step::device)
        .map(name -> name.toString().contains("HEAP"))
        .containsExactly(true, false);
  }

  @Test
  void workOnIntegersFollowsItsInputs() {
    Tensor counts = tensor(1, 2);
    context.run(() -> {
      assertThat(counts.neg().device()).matches(CPU::matches);
      assertThat(counts.copyTo(HEAP).neg().device()).matches(HEAP::matches);
      assertThat(function((Tensor in) -> in.neg()).call(counts).device()).matches(CPU::matches);
      Tensor rounded = function((Tensor in) -> in.reduceSum().cast(DType.INT32)).call(ones);
      assertThat(rounded.device()).matches(HEAP::matches);
      assertThat(rounded.toInt()).isEqualTo(8);
    });
  }
}
