package dev.millrace.kernel.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NnTest {
  private static final int[] ONES = {1, 1, 1, 1};

  /** Compares a gradient of {@code sum(f(x) * dy)} with central differences. */
  private static void assertGradient(
      UnaryOperator<HostTensor> f,
      HostTensor x,
      HostTensor dy,
      HostTensor gradient,
      double step,
      double tolerance) {
    double[] expected = new double[x.size()];
    double[] weights = dy.toDoubles();
    for (int i = 0; i < expected.length; i++) {
      for (int sign = -1; sign <= 1; sign += 2) {
        double[] moved = x.toDoubles().clone();
        moved[i] += sign * step;
        double[] y = f.apply(HostTensor.of(x.dtype(), x.shape(), moved)).toDoubles();
        expected[i] +=
            sign
                * IntStream.range(0, y.length).mapToDouble(k -> y[k] * weights[k]).sum()
                / (2 * step);
      }
    }
    Ops.assertClose(gradient, HostTensor.of(x.dtype(), x.shape(), expected), tolerance);
  }

  private static HostTensor doubles(long seed, long... dims) {
    return Ops.random(seed, dims).cast(DType.FLOAT64);
  }

  @Test
  void dilationComparesWrappedSumsAndPassesOverNaN() {
    Attributes attrs = Attributes.of("strides", ONES).with("rates", ONES).with("padding", "VALID");
    Shape image = Shape.of(1, 1, 2, 1);
    Shape filter = Shape.of(1, 2, 1);
    HostTensor bytes =
        Ops.one(
            "Dilation2D",
            attrs,
            HostTensor.of(DType.UINT8, image, 250, 200),
            HostTensor.of(DType.UINT8, filter, 10, 1));
    assertThat(bytes.asInt()).isEqualTo(201);
    HostTensor floats =
        Ops.one(
            "Dilation2D",
            attrs,
            HostTensor.of(DType.FLOAT32, image, Double.NaN, 2),
            HostTensor.of(DType.FLOAT32, filter, 10, 1));
    assertThat(floats.asDouble()).isEqualTo(3);
  }

  @Test
  void aCtcDecoderRefusesALongSequenceAsAFailedPrecondition() {
    HostTensor lengths = HostTensor.of(DType.INT32, Shape.of(1), 3);
    assertThatThrownBy(() -> Ops.one("CTCGreedyDecoder", Ops.random(1, 2, 1, 3), lengths))
        .isInstanceOfSatisfying(
            MillraceException.class,
            e -> assertThat(e.code()).isEqualTo(StatusCode.FAILED_PRECONDITION));
  }

  @Test
  void localResponseNormHasTheGradientOfItsDifferences() {
    Attributes attrs = Attributes.of("depth_radius", 2).with("beta", 0.75).with("alpha", 0.5);
    HostTensor x = Ops.random(1, 1, 1, 2, 7);
    HostTensor dy = Ops.random(2, 1, 1, 2, 7);
    HostTensor gradient = Ops.one("LRNGrad", attrs, dy, x, Ops.one("LRN", attrs, x));
    assertGradient(moved -> Ops.one("LRN", attrs, moved), x, dy, gradient, 1e-2, 1e-3);
  }

  @Test
  void dilationHasTheGradientsOfItsDifferences() {
    Attributes attrs =
        Attributes.of("strides", ONES)
            .with("rates", new int[] {1, 2, 1, 1})
            .with("padding", "SAME");
    HostTensor x = doubles(1, 2, 4, 3, 2);
    HostTensor filter = doubles(2, 3, 2, 2);
    HostTensor dy = doubles(3, 2, 4, 3, 2);
    assertGradient(
        moved -> Ops.one("Dilation2D", attrs, moved, filter),
        x,
        dy,
        Ops.one("Dilation2DBackpropInput", attrs, x, filter, dy),
        1e-6,
        1e-7);
    assertGradient(
        moved -> Ops.one("Dilation2D", attrs, x, moved),
        filter,
        dy,
        Ops.one("Dilation2DBackpropFilter", attrs, x, filter, dy),
        1e-6,
        1e-7);
  }

  @Test
  void ctcLossCountsAlignmentsAndHasTheGradientOfItsDifferences() {
    HostTensor indices = HostTensor.ofLongs(DType.INT64, Shape.of(2, 2), 0, 0, 0, 1);
    HostTensor labels = HostTensor.vector(1, 1);
    HostTensor steps = HostTensor.vector(4);
    // Of the 81 paths over three classes, five collapse to the label given twice.
    HostTensor uniform = HostTensor.zeros(DType.FLOAT64, Shape.of(4, 1, 3));
    assertThat(Ops.one("CTCLoss", uniform, indices, labels, steps).asDouble())
        .isCloseTo(Math.log(81 / 5.0), within(1e-12));
    HostTensor x = doubles(1, 4, 1, 3);
    for (boolean merge : List.of(true, false)) {
      Attributes attrs = Attributes.of("ctc_merge_repeated", merge);
      assertGradient(
          moved -> Ops.one("CTCLoss", attrs, moved, indices, labels, steps),
          x,
          HostTensor.vector(1f),
          Ops.run("CTCLoss", attrs, x, indices, labels, steps)[1],
          1e-6,
          1e-7);
    }
  }

  @Test
  void beamSearchFindsTheLabelThatGreedyDecodingMisses() {
    double label = Math.log(0.4);
    double blank = Math.log(0.6);
    HostTensor scores = HostTensor.of(DType.FLOAT64, Shape.of(2, 1, 2), label, blank, label, blank);
    HostTensor steps = HostTensor.vector(2);
    assertThat(Ops.run("CTCGreedyDecoder", Attributes.NONE, scores, steps)[1].size()).isZero();
    HostTensor[] best =
        Ops.run(
            "CTCBeamSearchDecoder",
            Attributes.of("beam_width", 2).with("top_paths", 1),
            scores,
            steps);
    assertThat(best[1].toLongs()).containsExactly(0);
    assertThat(best[3].asDouble()).isCloseTo(Math.log(0.64), within(1e-12));
  }

  @Test
  void patchesArePaddedWithZeros() {
    Attributes attrs =
        Attributes.of("ksizes", new int[] {1, 1, 2, 1})
            .with("strides", ONES)
            .with("rates", new int[] {1, 1, 2, 1})
            .with("padding", "SAME");
    HostTensor image = HostTensor.vector(1, 2, 3).reshape(Shape.of(1, 1, 3, 1));
    assertThat(Ops.one("ExtractImagePatches", attrs, image).toInts())
        .containsExactly(0, 2, 1, 3, 2, 0);
  }

  @Test
  void maxPoolRunsOverChannelsAndItsSecondGradientPicksTheWinners() {
    HostTensor x = HostTensor.vector(1f, 4f, 3f, 2f);
    int[] channels = {1, 1, 1, 2};
    Attributes deep =
        Attributes.of("ksize", channels).with("strides", channels).with("padding", "VALID");
    assertThat(Ops.one("MaxPool", deep, x.reshape(Shape.of(1, 1, 1, 4))).toFloats())
        .containsExactly(4, 3);
    HostTensor row = x.reshape(Shape.of(1, 1, 4, 1));
    HostTensor pairs = HostTensor.vector(1, 1, 2, 1);
    Attributes valid = Attributes.of("padding", "VALID");
    HostTensor pooled = Ops.one("MaxPoolV2", valid, row, pairs, pairs);
    HostTensor gradient = HostTensor.vector(5f, 6f, 7f, 8f).reshape(row.shape());
    assertThat(Ops.one("MaxPoolGradGradV2", valid, row, pooled, gradient, pairs, pairs).toFloats())
        .containsExactly(6, 7);
  }

  @Test
  void globalNormalizationAgreesWithTheFusedOp() {
    HostTensor x = Ops.random(1, 2, 3, 3, 2);
    HostTensor mean = Ops.random(2, 2);
    HostTensor variance = HostTensor.vector(0.5f, 2f);
    HostTensor offset = Ops.random(3, 2);
    HostTensor gain = Ops.random(4, 2);
    Attributes attrs =
        Attributes.of("variance_epsilon", 1e-4).with("scale_after_normalization", true);
    Ops.assertClose(
        Ops.one("BatchNormWithGlobalNormalization", attrs, x, mean, variance, offset, gain),
        Ops.one(
            "FusedBatchNorm", Attributes.of("is_training", false), x, gain, offset, mean, variance),
        1e-6);
  }

  @Test
  void aLabelOutOfRangeIsNamed() {
    assertThatThrownBy(() ->
            Ops.one(
                "SparseSoftmaxCrossEntropyWithLogits",
                Ops.random(1, 2, 3),
                HostTensor.vector(0, 3)))
        .isInstanceOf(MillraceException.class)
        .hasMessageContaining("Label 3, of row 1, is not in [0, 3)");
  }
}
