package dev.millrace.accelerator.lowering;

import static dev.millrace.Tf.*;
import static dev.millrace.accelerator.lowering.TestDevice.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the kernels that training needs with the CPU's, on sizes that span several groups. */
class TrainingKernelsTest {
  private final Rng rng = Rng.seeded(1);
  private Context context;

  @BeforeEach
  void open() {
    context = TestDevice.open();
  }

  @AfterEach
  void close() {
    if (context != null) {
      context.close();
    }
  }

  /** Compares all outputs. The op is given by its name and by a builder with its attributes. */
  private void agrees(String name, Op op, Tensor... inputs) {
    TestDevice.agrees(
        context,
        name,
        () -> {
          Op complete = op;
          for (Tensor input : inputs) {
            complete = complete.input(input);
          }
          return concat(complete.execute().stream().map(each -> each.reshape(-1)).toList(), 0);
        });
  }

  private void agrees(String name, Tensor... inputs) {
    agrees(name, Op.of(name), inputs);
  }

  private void agreesExactly(String name, Op op, Tensor... inputs) {
    agrees(name, op, inputs);
    Supplier<float[]> values = () -> run(op, inputs).toFloatArray();
    assertThat(context.run(values)).as(name).isEqualTo(values.get());
  }

  @ParameterizedTest
  @CsvSource({"NHWC, 3, 19, 23, 5", "NHWC, 2, 9, 17, 70", "NCHW, 2, 11, 5, 13", "NHWC, 1, 1, 1, 2"})
  void batchNormalizationAndItsGradients(String format, int n, int a, int b, int c) {
    int channels = format.equals("NHWC") ? c : a;
    Tensor x = rng.normal(n, a, b, c).add(3);
    Tensor dy = rng.normal(n, a, b, c);
    Tensor gain = rng.normal(channels);
    Tensor mean = rng.normal(channels).add(3);
    Tensor variance = rng.uniform(channels).add(0.5);
    for (boolean training : List.of(true, false)) {
      Op forward =
          Op.of("FusedBatchNormV3")
              .attr("data_format", format)
              .attr("is_training", training)
              .attr("exponential_avg_factor", 0.25f);
      agrees("FusedBatchNormV3", forward, x, gain, rng.normal(channels), mean, variance);
      Op backward =
          Op.of("FusedBatchNormGradV3").attr("data_format", format).attr("is_training", training);
      agrees("FusedBatchNormGradV3", backward, dy, x, gain, mean, variance, tensor(0f));
    }
  }

  @Test
  void aVarianceSurvivesAMeanFarFromZero() {
    Tensor x = rng.normal(4, 30, 30, 2).add(1000);
    Op norm = Op.of("FusedBatchNormV3").input(x).input(ones(2)).input(zeros(2));
    Op complete = norm.input(zeros(0)).input(zeros(0));
    TestDevice.agrees(context, "FusedBatchNormV3", () -> complete.execute().get(4));
  }

  @ParameterizedTest
  @CsvSource({"NHWC, 3, 2, SAME", "NHWC, 2, 3, VALID", "NCHW, 3, 1, SAME", "NCHW, 2, 2, VALID"})
  void poolingGradients(String format, int size, int stride, String padding) {
    // Whole numbers, so that windows have ties.
    Tensor x = rng.normal(2, 10, 11, 7).round();
    boolean last = format.equals("NHWC");
    for (String pool : List.of("MaxPool", "AvgPool")) {
      List<Op> ops =
          List.of(pool, pool + "Grad").stream()
              .map(name ->
                  Op.of(name)
                      .attr("data_format", format)
                      .attr("padding", padding)
                      .attr("ksize", last ? List.of(1, size, 2, 1) : List.of(1, 1, size, 2))
                      .attr("strides", last ? List.of(1, stride, 2, 1) : List.of(1, 1, stride, 2)))
              .toList();
      Tensor y = run(ops.getFirst(), x);
      Tensor dy = rng.normal(y.shape().toArray());
      if (pool.equals("MaxPool")) {
        agrees("MaxPoolGrad", ops.getLast(), x, y, dy);
      } else {
        agrees("AvgPoolGrad", ops.getLast(), shape(x), dy);
      }
    }
  }

  @Test
  void aVolumesGradientGoesToAllMaxima() {
    Tensor x = rng.normal(2, 4, 5, 6, 3).round();
    Tensor y = run(overVolumes("MaxPool3D"), x);
    agrees("MaxPool3DGrad", overVolumes("MaxPool3DGrad"), x, y, rng.normal(y.shape().toArray()));
  }

  private static Op overVolumes(String name) {
    return Op.of(name)
        .attr("ksize", List.of(1, 2, 3, 2, 1))
        .attr("strides", List.of(1, 1, 2, 2, 1))
        .attr("padding", "SAME");
  }

  @ParameterizedTest
  @CsvSource({"NHWC, 1, 1, 2", "NHWC, 2, 2, 1", "NCHW, 3, 2, 1"})
  void depthwiseGradients(String format, int multiplier, int stride, int dilation) {
    boolean last = format.equals("NHWC");
    Tensor x = last ? rng.normal(2, 13, 12, 5) : rng.normal(2, 5, 13, 12);
    Tensor filter = rng.normal(3, 2, 5, multiplier);
    List<String> names =
        List.of("", "BackpropInput", "BackpropFilter").stream()
            .map("DepthwiseConv2dNative"::concat)
            .toList();
    List<Op> ops =
        names.stream()
            .map(name ->
                Op.of(name)
                    .attr("data_format", format)
                    .attr("padding", "SAME")
                    .attr("strides", List.of(1, last ? stride : 1, stride, last ? 1 : stride))
                    .attr("dilations", List.of(1, 1, dilation, 1)))
            .toList();
    Tensor dy = rng.normal(run(ops.get(0), x, filter).shape().toArray());
    agrees(names.get(1), ops.get(1), shape(x), filter, dy);
    agrees(names.get(2), ops.get(2), x, shape(filter), dy);
  }

  @ParameterizedTest
  @ValueSource(strings = {"NHWC", "NCHW"})
  void biasGradient(String format) {
    agrees(
        "BiasAddGrad", Op.of("BiasAddGrad").attr("data_format", format), rng.normal(5, 7, 9, 35));
  }

  @ParameterizedTest
  @CsvSource({"70, 10", "3, 1500"})
  void crossEntropy(int rows, int classes) {
    Tensor logits = rng.normal(rows, classes).mul(30);
    agrees("SoftmaxCrossEntropyWithLogits", logits, rng.normal(rows, classes).softmax());
    agrees("SoftmaxCrossEntropyWithLogits", logits, rng.normal(1, classes).softmax());
    Tensor labels = rng.integers(0, classes, Shape.of(rows));
    agrees("SparseSoftmaxCrossEntropyWithLogits", logits, labels);
    agrees("SparseSoftmaxCrossEntropyWithLogits", logits, labels.cast(DType.INT64));
  }

  @Test
  void theFirstExtremeWinsAndNaNNever() {
    Tensor whole = rng.normal(3, 150, 9).round();
    Tensor x = where(whole.notEqual(1), whole, Float.NaN);
    for (int axis = 0; axis < 3; axis++) {
      agrees("ArgMax", x, tensor(axis));
      agrees("ArgMin", Op.of("ArgMin").attr("output_type", DType.INT32), x, tensor(axis));
    }
  }

  @Test
  void fills() {
    Tensor x = rng.normal(7, 201);
    agrees("Fill", shape(x), tensor(2.5f));
    agrees("ZerosLike", x);
    agrees("OnesLike", x);
    agrees("StridedSliceGrad", shape(x), tensor(5, 1), tensor(0, 201), tensor(-2, 3), ones(3, 67));
    Tensor indices = tensor(Shape.of(2, 3), 0L, -1L, 99L, 100L, (1L << 32) + 1, 7L);
    for (int axis = -1; axis < 2; axis++) {
      Op oneHot = Op.of("OneHot").attr("axis", axis);
      agrees("OneHot", oneHot, indices, tensor(100), tensor(3f), tensor(-1f));
    }
  }

  @Test
  void randomNumbersFollowTheCpusStreams() {
    Tensor dims = tensor(7, 201);
    Tensor key = tensor(Shape.of(1), 0x1234567890abcdefL).cast(DType.UINT64);
    // The counter's low half overflows on the way.
    Tensor counter = tensor(-100L, 5L).cast(DType.UINT64);
    String uniform = "StatelessRandomUniformV2";
    agreesExactly(uniform, Op.of(uniform), dims, key, counter, tensor(1));
    for (String kind : List.of("RandomUniform", "RandomNormal", "TruncatedNormal")) {
      agrees("Stateless" + kind + "V2", dims, key, counter, tensor(3));
      agrees("Stateless" + kind, dims, tensor(-3, 4));
      agrees("Stateless" + kind, dims, tensor(1L << 40, -4L));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 256, 700})
  void scattersApplyUpdatesInOrder(int count) {
    Tensor table = rng.normal(6, 7, 3);
    Tensor pairs = rng.integers(0, 6, Shape.of(count, 2));
    Tensor updates = rng.normal(count, 3);
    for (String op : List.of("TensorScatterAdd", "TensorScatterSub", "TensorScatterUpdate")) {
      agreesExactly(op, Op.of(op), table, pairs, updates);
    }
    agreesExactly("ScatterNd", Op.of("ScatterNd"), pairs, updates, shape(table));
    agreesExactly("GatherNd", Op.of("GatherNd"), table, pairs.cast(DType.INT64));
    agrees("UnsortedSegmentSum", updates, rng.integers(-2, 40, Shape.of(count)), tensor(50));
  }

  @Test
  void indicesOutOfRangeAreRefused() {
    Tensor x = ones(2, 3);
    Tensor ids = tensor(1, 3);
    List<Supplier<Tensor>> uses =
        List.of(
            () -> sparseSoftmaxCrossEntropyWithLogits(ids, x),
            () -> unsortedSegmentSum(x, ids, 3),
            () -> tensorScatterUpdate(x, ids.reshape(2, 1), x),
            () -> x.gatherNd(ids));
    for (Supplier<Tensor> use : uses) {
      assertThatThrownBy(() -> context.run(use).toFloatArray()).hasMessageContaining("at position");
    }
  }
}
