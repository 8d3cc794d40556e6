package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.millrace.Padding;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.autodiff.Gradients;
import dev.millrace.model.CheckpointReader;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class LayersTest {
  private static final CheckpointReader KERAS =
      CheckpointReader.open(Fixtures.path("training/layers"));

  static Stream<Arguments> layers() {
    var nn = Layers.seeded(1);
    return Stream.of(
        arguments("dense", nn.dense(3)),
        arguments("conv", nn.conv2d(3, 3)),
        arguments("strided_conv", nn.withoutBias().conv2d(3, 2, 2, Padding.VALID)),
        arguments("max_pool", nn.maxPool2d(2)),
        arguments("avg_pool", nn.avgPool2d(3, 2, Padding.SAME)),
        arguments("global_avg_pool", nn.globalAvgPool()),
        arguments("batch_norm", nn.batchNorm()),
        arguments("image_batch_norm", nn.batchNorm(0.5, 1e-3)),
        arguments("layer_norm", nn.layerNorm()),
        arguments("embedding", nn.embedding(5, 3)),
        arguments("lstm", nn.lstm(3)),
        arguments("lstm_sequence", nn.lstmSequence(3)),
        arguments("attention", nn.attention(2, 3)),
        arguments("causal_attention", nn.causalAttention(2, 3)));
  }

  @ParameterizedTest
  @MethodSource("layers")
  void matchesKerasEagerly(String name, Layer layer) {
    assertMatches(name, layer, x -> train(layer, x));
  }

  @ParameterizedTest
  @MethodSource("layers")
  void matchesKerasWhenTraced(String name, Layer layer) {
    assertMatches(name, layer, x -> Tf.function((Tensor in) -> train(layer, in)).call(x));
  }

  @ParameterizedTest
  @MethodSource("layers")
  void matchesKerasWhenOnlyTheLastAxisIsKnown(String name, Layer layer) {
    assertMatches(
        name,
        layer,
        x -> {
          var spec =
              new TensorSpec(
                  "x", x.dtype(), Shape.ofRank(x.rank()).with(x.rank() - 1, x.shape().size(-1)));
          assertThat(layer.build(spec).shape().size(-1)).isPositive();
          return Tf.function((Tensor in) -> train(layer, in)).trace(spec).call(x);
        });
  }

  private static Map<String, Tensor> train(Layer layer, Tensor input) {
    var tape = new GradientTape();
    Tensor output = tape.record(() -> layer.call(input, true));
    Gradients gradients =
        tape.gradients(tape.record(() -> output.sin().reduceSum()), layer.trainableVariables());
    Map<String, Tensor> results = new HashMap<>(Map.of("training", output));
    layer
        .variables()
        .forEach((path, variable) -> {
          if (variable.isTrainable()) {
            results.put("gradients/" + path, gradients.get(variable));
          }
        });
    return results;
  }

  private static void assertMatches(
      String name, Layer layer, Function<Tensor, Map<String, Tensor>> train) {
    Tensor input = keras(name, "input");
    layer.build(new TensorSpec("x", input.dtype(), input.shape()));
    layer
        .variables()
        .forEach((path, variable) ->
            variable.assign(keras(name, "weights/" + path).reshape(variable.shape())));

    train.apply(input).forEach((key, value) -> assertClose(key, value, keras(name, key)));
    Tensor output = layer.call(input);
    assertThat(output.shape()).isEqualTo(keras(name, "inference").shape());
    assertClose("inference", output, keras(name, "inference"));
  }

  private static Tensor keras(String layer, String key) {
    return KERAS.read(layer + "/" + key.replace("output/", "attention_output/"));
  }

  private static void assertClose(String what, Tensor actual, Tensor expected) {
    assertThat(actual.toFloatArray())
        .as(what)
        .containsExactly(expected.toFloatArray(), within(2e-5f));
  }

  @Test
  void aLongSequenceGivesTheSameInALoopAsStepByStep() {
    Layer lstm = Layers.seeded(1).lstmSequence(2);
    Tensor input = Rng.seeded(2).normal(DType.FLOAT64, Tf.tensor(2, 70, 3));
    Map<String, Tensor> looped = Tf.function((Tensor x) -> train(lstm, x)).call(input);
    train(lstm, input).forEach((key, value) -> assertClose(key, looped.get(key), value));
  }

  @Test
  void aMaskHidesPadding() {
    Attention attention = Layers.seeded(1).attention(2, 3);
    Tensor queries = Rng.seeded(2).normal(1, 2, 4);
    Tensor context = Rng.seeded(3).normal(1, 3, 5);
    Tensor mask = Tf.tensor(new boolean[][] {{true, true, false}});
    Tensor expected = attention.attend(queries, context.slice(":, :2"));
    assertClose("for all queries", attention.attend(queries, context, mask), expected);
    assertClose(
        "for each query",
        attention.attend(queries, context, Tf.stack(List.of(mask, mask), 1)),
        expected);
  }

  @Test
  void dropoutDrawsAnewInEachTrainingCall() {
    Layer dropout = Layers.seeded(1).dropout(0.25);
    Tensor ones = Tf.ones(4000);
    var drop = Tf.function((Tensor x) -> dropout.call(x, true));
    Tensor first = drop.call(ones);
    assertThat(first.equal(0).cast(DType.FLOAT32).reduceMean().toFloat())
        .isCloseTo(0.25f, within(0.03f));
    assertThat(first.reduceMean().toFloat()).isCloseTo(1, within(0.04f));
    assertThat(drop.call(ones).contentEquals(first)).isFalse();
    assertThat(dropout.call(ones).contentEquals(ones)).isTrue();
  }

  @Test
  void theSeedDecidesTheWeights() {
    Tensor x = Tf.ones(1, 4);
    var nn = Layers.seeded(7);
    Tensor first = nn.dense(3).call(x);
    assertThat(Layers.seeded(7).dense(3).call(x).contentEquals(first)).isTrue();
    assertThat(Layers.seeded(8).dense(3).call(x).contentEquals(first)).isFalse();
    assertThat(nn.dense(3).call(x).contentEquals(first)).isFalse();
    assertThat(nn.withInitializer(Initializer.constant(2)).dense(1).call(x).toFloat()).isEqualTo(8);
  }

  @Test
  void listsASharedLayersVariablesOnce() {
    var nn = Layers.seeded(1);
    Layer shared = nn.dense(6);
    Layer model = nn.sequence(nn.flatten(), shared.then(Tensor::relu), nn.dropout(0.5), shared);
    assertThat(model.build(TensorSpec.of("x", DType.FLOAT32, -1, 2, 3)).shape())
        .isEqualTo(Shape.of(-1, 6));
    assertThat(model.variables().keySet())
        .containsExactly("layers/1/bias", "layers/1/kernel", "layers/2/rng");
    assertThat(model.trainableVariables())
        .extracting(Variable::name)
        .containsExactly("dense/bias", "dense/kernel");
    assertThat(model.call(Tf.zeros(0, 2, 3)).shape()).isEqualTo(Shape.of(0, 6));
  }

  @Test
  void saysWhichLayerGotTheWrongInput() {
    var nn = Layers.seeded(1);
    Layer model = nn.sequence(nn.flatten(), nn.dense(2));
    model.build(TensorSpec.of("x", DType.FLOAT32, -1, 3));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> model.call(Tf.ones(1, 4)))
        .hasMessageContainingAll("Layer 1", "last axis of 3", "float32[1, 4]");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> nn.conv2d(1, 1).call(Tf.ones(2, 2)))
        .hasMessageContaining("rank 4");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> nn.dense(1).call(Tf.range(3)))
        .hasMessageContaining("floating-point");
    assertFails(StatusCode.INVALID_ARGUMENT, () -> nn.embedding(3, 2).call(Tf.tensor(3)));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> nn.dense(0));
  }
}
