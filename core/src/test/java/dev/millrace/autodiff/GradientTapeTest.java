package dev.millrace.autodiff;

import static dev.millrace.autodiff.ShapeTerms.ints;
import static dev.millrace.autodiff.Terms.op;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Context;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.graph.Attributes;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class GradientTapeTest {
  private final GradientTape tape = new GradientTape();

  @Test
  void theGradientOfAnEmbeddingLookupIsSparseAlsoThroughACall() {
    Variable table = Tf.variable(Tf.tensor(new float[][] {{1, 2}, {3, 4}, {5, 6}}));
    var lookUp = Tf.function((Tensor ids) -> table.gather(ids));
    Tensor loss =
        tape.record(() ->
            lookUp.call(Tf.tensor(2, 2)).reduceSum().add(table.gather(Tf.tensor(0)).reduceSum()));
    var gradient = (SparseGradient) tape.gradients(loss, table).find(table).orElseThrow();
    assertThat(gradient.coalesced().indices().toLongArray()).containsExactlyInAnyOrder(0, 2);
    assertThat(gradient.dense().toFloatArray()).containsExactly(1, 1, 0, 0, 2, 2);
    assertThat(tape.trainableVariables()).containsExactly(table);
  }

  @Test
  void aStoppedOrUnusedSourceHasNoGradient() {
    Tensor x = Tf.tensor(3f);
    Variable unused = Tf.variable("unused", x);
    Gradients gradients = tape.gradients(tape.record(() -> x.stopGradient().square()), x, unused);
    assertThat(gradients.asMap()).isEmpty();
    assertThatThrownBy(() -> gradients.get(unused)).hasMessageContaining("variable 'unused'");
  }

  @Test
  void aFunctionsRandomNumbersAreThoseOfTheForwardPass() {
    var noisy =
        Tf.function((Tensor x) ->
            x.mul(op("RandomUniform", Attributes.of("dtype", DType.FLOAT32), ints(4))));
    Tensor ones = Tf.tensor(1f, 1f, 1f, 1f);
    Tensor y = tape.record(() -> noisy.call(ones));
    assertThat(tape.gradient(y, ones).toFloatArray()).isEqualTo(y.toFloatArray());
  }

  @Test
  void aCustomGradientHoldsEagerlyAndInsideAFunction() {
    Function<Tensor, Tensor> rounded =
        x ->
            GradientRules.custom(
                x, Tensor::round, op -> op.give(0, () -> op.upstream(0).mul(op.input(0))));
    Tensor x = Tf.tensor(2.25f);
    Tensor y = tape.record(() -> rounded.apply(x).add(Tf.function(rounded).call(x)));
    assertThat(y.toFloat()).isEqualTo(4f);
    assertThat(tape.gradient(y, x).toFloat()).isEqualTo(4.5f);
  }

  @Test
  void aCustomGradientRefusesAVariableThatItWouldSkip() {
    Variable w = Tf.variable("w", Tf.tensor(1f));
    assertThatThrownBy(() -> GradientRules.custom(Tf.tensor(1f), x -> x.mul(w), _ -> {}))
        .hasMessageContaining("'w'. Pass it as an input");
  }

  @Test
  void aVariableInATracedLoopGathersTheGradientOfEveryIteration() {
    Variable w = Tf.variable(Tf.tensor(2f));
    var slope =
        Tf.function((Tensor limit) ->
            tape.gradient(
                tape.record(() -> Tf.whileLoop(Tf.tensor(1f), t -> t.less(limit), t -> t.mul(w))),
                w));
    assertThat(slope.call(Tf.tensor(16f)).toFloat()).isEqualTo(4 * 8f);
    assertThat(slope.call(Tf.tensor(0f)).toFloat()).isZero();
  }

  @Test
  void aTracedLoopThatChangesAVariableIsRefused() {
    Variable w = Tf.variable(Tf.tensor(2f));
    UnaryOperator<Tensor> step =
        t -> {
          w.assignAdd(1);
          return t.mul(w);
        };
    var slope =
        Tf.function((Tensor x) ->
            tape.gradient(tape.record(() -> Tf.whileLoop(x, t -> t.less(9), step)), x));
    assertThatThrownBy(() -> slope.call(Tf.tensor(1f)))
        .hasMessageContaining("AssignAddVariableOp")
        .extracting("code")
        .isEqualTo(StatusCode.UNIMPLEMENTED);
  }

  @Test
  void anotherThreadCannotComputeWithARecordedTensor() {
    Tensor x = Tf.tensor(1f);
    assertThatThrownBy(() -> tape.record(() -> CompletableFuture.supplyAsync(x.exp()::neg).join()))
        .hasMessageContaining("being recorded by a gradient tape");
  }

  @Test
  void aRegisteredRuleBelongsToItsContext() {
    Tensor x = Tf.tensor(1f);
    Supplier<Tensor> slope =
        () -> {
          var own = new GradientTape();
          return own.gradient(own.record(() -> op("NextAfter", x, Tf.tensor(2f))), x);
        };
    try (Context context = Context.builder().build()) {
      GradientRules.register(context, "NextAfter", op -> op.give(0, () -> op.upstream(0)));
      assertThat(context.run(slope).toFloat()).isEqualTo(1f);
    }
    assertThatThrownBy(slope::get).hasMessageContaining("NextAfter has no gradient");
  }
}
