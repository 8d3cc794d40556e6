package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import dev.millrace.Variable;
import dev.millrace.autodiff.DenseGradient;
import dev.millrace.autodiff.Gradient;
import dev.millrace.autodiff.Gradients;
import dev.millrace.model.CheckpointReader;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.StatusCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class OptimizerTest {
  private static final CheckpointReader KERAS =
      CheckpointReader.open(Fixtures.path("training/optimizers"));

  static Stream<Arguments> optimizers() {
    return Stream.of(
        arguments("sgd", Optimizer.sgd(0.1)),
        arguments("momentum", Optimizer.sgd(0.1, 0.9)),
        arguments("nesterov", Optimizer.nesterov(0.1, 0.9)),
        arguments("adam", Optimizer.adam(0.05)),
        arguments("adam_tuned", Optimizer.adam(0.05, 0.8, 0.9, 0.01)),
        arguments("adamw", Optimizer.adamW(0.05, 0.3)),
        arguments("rmsprop", Optimizer.rmsProp(0.02)),
        arguments("rmsprop_tuned", Optimizer.rmsProp(0.02, 0.8, 0.5, 0.01)),
        arguments("adagrad", Optimizer.adagrad(0.2)),
        arguments("adagrad_tuned", Optimizer.adagrad(0.2, 0, 0.01)),
        arguments("clip_value", Optimizer.sgd(0.3).withClipValue(0.05)),
        arguments("clip_norm", Optimizer.sgd(0.3).withClipNorm(0.2)),
        arguments("global_clip_norm", Optimizer.sgd(0.3).withGlobalClipNorm(0.5)),
        arguments(
            "warm_cosine",
            Optimizer.sgd(0.3).withSchedule(Schedule.cosine(10, 0.1).afterWarmUp(5))),
        arguments("linear", Optimizer.sgd(0.3).withSchedule(Schedule.linear(15, 0.1))),
        arguments(
            "exponential", Optimizer.adamW(0.05, 0.3).withSchedule(Schedule.exponential(4, 0.5))),
        arguments("staircase", Optimizer.sgd(0.3).withSchedule(Schedule.staircase(4, 0.5))));
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void eagerStepsGiveTheLossesOfKeras(String name, Optimizer optimizer) {
    assertLosses(name, step(optimizer));
    assertThat(optimizer.steps().toLong()).isEqualTo(20);
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void tracedStepsGiveTheLossesOfKeras(String name, Optimizer optimizer) {
    TracedFunction<Tensor> traced = Tf.function(step(optimizer));
    assertLosses(name, (x, y) -> traced.call(x, y));
    assertThat(traced.traceCount()).isOne();
  }

  private static BiFunction<Tensor, Tensor, Tensor> step(Optimizer optimizer) {
    Variable w1 = Tf.variable(KERAS.read("w1"));
    Variable b1 = Tf.variable(KERAS.read("b1"));
    Variable w2 = Tf.variable(KERAS.read("w2"));
    return (x, y) ->
        optimizer.minimize(
            () ->
                Raw.sparseSoftmaxCrossEntropyWithLogits(x.matmul(w1).add(b1).tanh().matmul(w2), y)
                    .loss()
                    .reduceMean(),
            w1,
            b1,
            w2);
  }

  private static void assertLosses(String name, BiFunction<Tensor, Tensor, Tensor> step) {
    List<Tensor> inputs = KERAS.read("inputs").unstack(0);
    List<Tensor> labels = KERAS.read("labels").unstack(0);
    float[] losses = new float[inputs.size()];
    for (int i = 0; i < losses.length; i++) {
      losses[i] = step.apply(inputs.get(i), labels.get(i)).toFloat();
    }
    assertThat(losses).containsExactly(KERAS.read("losses/" + name).toFloatArray(), within(2e-5f));
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void sparseStepsChangeTheirRowsAsDenseOnesDoAndNoOthers(String name, Optimizer optimizer) {
    Tensor first = KERAS.read("w2");
    Variable sparse = Tf.variable(first);
    Variable dense = Tf.variable(first);
    Tensor used = Tf.tensor(4, 1, 4);
    Tensor unused = Tf.tensor(0, 2, 3, 5);
    var step =
        Tf.function(() ->
            optimizer.minimize(
                () -> sparse.gather(used).sin().add(dense.mul(1).gather(used).sin()).reduceSum(),
                sparse,
                dense));
    for (int i = 0; i < 4; i++) {
      step.call();
    }
    assertThat(sparse.gather(used).toFloatArray())
        .as(name)
        .containsExactly(dense.gather(used).toFloatArray(), within(1e-5f))
        .isNotEqualTo(first.gather(used).toFloatArray());
    assertThat(sparse.gather(unused).toFloatArray()).isEqualTo(first.gather(unused).toFloatArray());
  }

  @Test
  void rowsThatASparseStepDoesNotNameDoNotMoveByMomentum() {
    Variable table = Tf.variable(Tf.tensor(new double[][] {{1}, {2}}));
    Optimizer adam = Optimizer.adam(0.5);
    adam.minimize(() -> table.gather(Tf.tensor(0)).reduceSum(), table);
    adam.minimize(() -> table.gather(Tf.tensor(1)).reduceSum(), table);
    assertThat(table.gather(Tf.tensor(0)).toDouble()).isCloseTo(0.5, within(1e-5));
  }

  @Test
  void weightDecayCanLeaveVariablesOut() {
    Variable matrix = Tf.variable(Tf.tensor(new float[][] {{8}}));
    Variable bias = Tf.variable(Tf.tensor(8f));
    Optimizer.sgd(0.5)
        .withWeightDecay(0.5, v -> v.rank() > 1)
        .minimize(() -> matrix.add(bias), matrix, bias);
    assertThat(matrix.value().toFloat()).isEqualTo(5.5f);
    assertThat(bias.value().toFloat()).isEqualTo(7.5f);
  }

  @Test
  void aStepWithoutAnyGradientIsAnError() {
    Variable used = Tf.variable("used", Tf.tensor(1f));
    Variable unused = Tf.variable("unused", Tf.tensor(1f));
    Optimizer sgd = Optimizer.sgd(0.25);
    assertFails(StatusCode.INVALID_ARGUMENT, () -> sgd.minimize(used::square, unused))
        .hasMessageContaining("[unused]");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> sgd.minimize(used::square));
    assertThat(sgd.steps().toLong()).isZero();

    sgd.minimize(used::square, used, unused);
    assertThat(used.value().toFloat()).isEqualTo(0.5f);
    assertThat(unused.value().toFloat()).isOne();
  }

  @Test
  void aGradientThatDoesNotFitChangesNothing() {
    Variable good = Tf.variable(Tf.tensor(1f));
    Map<Variable, Gradient> gradients = new LinkedHashMap<>();
    gradients.put(good, new DenseGradient(Tf.tensor(1f)));
    gradients.put(Tf.variable("bad", Tf.tensor(1f)), new DenseGradient(Tf.tensor(1f, 2f)));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Optimizer.sgd(1).apply(Gradients.of(gradients)))
        .hasMessage("Variable 'bad' is float32[], but its gradient is float32[2].");
    assertThat(good.value().toFloat()).isOne();
  }

  @Test
  void refusesSettingsOutOfRange() {
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Optimizer.adam(Double.NaN));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Optimizer.sgd(0.1, 1));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Optimizer.sgd(0.1).withClipNorm(0));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> Schedule.cosine(0, 0));
  }
}
