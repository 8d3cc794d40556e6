package dev.millrace.nn;

import static dev.millrace.testing.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.autodiff.GradientTape;
import dev.millrace.autodiff.Gradients;
import dev.millrace.model.CheckpointReader;
import dev.millrace.testing.Fixtures;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MaskTest {
  private static final CheckpointReader KERAS =
      CheckpointReader.open(Fixtures.path("training/masks"));

  private final Layers nn = Layers.seeded(1);

  @ParameterizedTest
  @CsvSource({
    "lstm, eager",
    "lstm, unrolled",
    "lstm, loop",
    "lstm_sequence, eager",
    "lstm_sequence, unrolled",
    "lstm_sequence, loop",
    "batch_norm, eager"
  })
  void matchesKeras(String name, String mode) {
    Layer layer =
        switch (name) {
          case "lstm" -> nn.lstm(3);
          case "lstm_sequence" -> nn.lstmSequence(3);
          default -> nn.batchNorm(0.5, 1e-3);
        };
    Tensor x = KERAS.read(name + "/input");
    Tensor mask = KERAS.read("mask");
    var sequences = TensorSpec.of("x", DType.FLOAT32, -1, -1, 2);
    layer.build(sequences);
    layer.variables().forEach((path, v) -> v.assign(KERAS.read(name + "/weights/" + path)));

    var traced = Tf.function((Tensor in, Tensor real) -> train(layer, in, real));
    Map<String, Tensor> results =
        switch (mode) {
          case "eager" -> train(layer, x, mask);
          case "unrolled" -> traced.call(x, mask);
          default -> traced.trace(sequences, TensorSpec.of("m", DType.BOOL, -1, -1)).call(x, mask);
        };
    results.forEach((key, value) -> assertClose(value, KERAS.read(name + "/" + key)));
    assertClose(layer.call(x, mask, false), KERAS.read(name + "/inference"));
  }

  private static Map<String, Tensor> train(Layer layer, Tensor input, Tensor mask) {
    var tape = new GradientTape();
    Tensor output = tape.record(() -> layer.call(input, mask, true));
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

  private static void assertClose(Tensor actual, Tensor expected) {
    assertThat(actual.toFloatArray()).containsExactly(expected.toFloatArray(), within(2e-5f));
  }

  @Test
  void paddingChangesNothingInASequenceOfLayers() {
    for (Layer last : List.of(nn.lstm(2), nn.globalAvgPool())) {
      Layer model =
          nn.sequence(
              nn.embedding(5, 3),
              nn.dropout(0.1),
              nn.lstmSequence(4).then(Tensor::relu),
              nn.attention(2, 2),
              last,
              nn.batchNorm(),
              nn.dense(2));
      Tensor padded = Tf.tensor(new int[][] {{0, 3, 1, 0, 4, 0}});
      assertClose(
          model.withMask(ids -> ids.notEqual(0)).call(padded),
          model.call(Tf.tensor(new int[][] {{3, 1, 4}})));
    }
  }

  @Test
  void aMaskPassesThroughAnyGroupingOfLayers() {
    Layer embedding = nn.embedding(5, 3);
    Layer lstm = nn.lstm(2);
    Layer norm = nn.batchNorm();
    Layer masked = embedding.withMask(ids -> ids.notEqual(0));
    Tensor expected = nn.sequence(embedding, lstm, norm).call(Tf.tensor(new int[][] {{3, 1}}));
    for (Layer model :
        List.of(
            nn.sequence(masked, lstm, norm),
            nn.sequence(nn.sequence(masked).then(x -> x), lstm, norm),
            nn.sequence(nn.sequence(embedding, lstm), norm).withMask(ids -> ids.notEqual(0)))) {
      assertClose(model.call(Tf.tensor(new int[][] {{3, 1, 0, 0}})), expected);
    }
  }

  @Test
  void paddingThatIsNaNReachesNoGradientOfAnLstm() {
    Layer lstm = nn.lstm(2);
    Tensor padded = Tf.tensor(new float[][][] {{{1}, {Float.NaN}}, {{2}, {3}}});
    Tensor mask = padded.isFinite().squeeze(2);
    Map<String, Tensor> expected = train(lstm, Tf.where(padded.isFinite(), padded, 7), mask);
    train(lstm, padded, mask).forEach((key, value) -> assertClose(value, expected.get(key)));
  }

  @Test
  void aMaskThatDoesNotFitOrWouldBeLostIsRefused() {
    Tensor x = Tf.ones(2, 3, 4);
    assertFails(StatusCode.INVALID_ARGUMENT, () -> nn.lstm(2).call(x, Tf.ones(2, 3), false))
        .hasMessageContaining("bool [batch, time]");
    assertFails(
        StatusCode.INVALID_ARGUMENT, () -> nn.lstm(2).call(x, Tf.ones(2, 1).equal(1), false));
    record Own(Map<String, ?> children) implements Layer {
      @Override
      public Tensor call(Operand input, boolean training) {
        return input.asTensor();
      }
    }
    Layer model = nn.sequence(new Own(Map.of())).withMask(in -> in.reduceSum(2).greater(0));
    assertFails(StatusCode.INVALID_ARGUMENT, () -> model.call(x))
        .hasMessageContainingAll("Layer 0", "takes no mask");
  }
}
