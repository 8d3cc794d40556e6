package dev.millrace.accelerator.lowering;

import static dev.millrace.Tf.*;
import static dev.millrace.accelerator.lowering.TestDevice.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.Padding;
import dev.millrace.Raw;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares the device with the CPU, on sizes that span several work-groups and fill none. */
class KernelsTest {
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

  private void agrees(String op, Supplier<Tensor> body) {
    TestDevice.agrees(context, op, body);
  }

  private void agreesCompiled(String op, Tensor input, Function<Tensor, Tensor> body) {
    var traced = function(body);
    agrees(op, () -> traced.call(input));
  }

  @Test
  void productsInEveryLayout() {
    for (boolean left : List.of(false, true)) {
      for (boolean right : List.of(false, true)) {
        Tensor a = left ? rng.normal(19, 70) : rng.normal(70, 19);
        Tensor b = right ? rng.normal(67, 19) : rng.normal(19, 67);
        Op op = Op.of("MatMul").attr("transpose_a", left).attr("transpose_b", right);
        agrees("MatMul", () -> run(op, a, b));
      }
    }
    Tensor batch = rng.normal(2, 1, 5, 17);
    Tensor others = rng.normal(3, 17, 6);
    agrees("BatchMatMulV2", () -> run(Op.of("BatchMatMulV2"), batch, others));
    Tensor row = rng.normal(1, 33);
    Tensor wide = rng.normal(33, 300);
    agrees("MatMul", () -> row.matmul(wide));
    agrees("MatMul", () -> zeros(3, 0).matmul(zeros(0, 2)));
  }

  @Test
  void subnormalNumbersCountAsZero() {
    Tensor low = tensor(-95f, -100f, 0f);
    for (String op : List.of("Exp", "Sigmoid", "Softplus", "Softmax")) {
      assertThat(context.run(() -> run(Op.of(op), low)).toFloatArray()).as(op).startsWith(0, 0);
    }
    Tensor tiny = tensor(1e-40f, -1e-40f, 2f);
    for (String op : List.of("Log", "Rsqrt", "Ceil", "Floor", "Sign")) {
      agrees(op, () -> run(Op.of(op), tiny));
    }
    for (String op : List.of("DivNoNan", "RealDiv")) {
      agrees(op, () -> run(Op.of(op), tiny.abs().sqrt().add(1e-10f), tiny));
    }
    agrees("Greater", () -> run(Op.of("Greater"), tiny, zeros(3)));
  }

  @Test
  void einsums() {
    Tensor a = rng.normal(2, 5, 3, 6);
    Tensor b = rng.normal(2, 5, 3, 6);
    for (String equation :
        List.of("aecd,abcd->acbe", "abcd,ebcf->fade", "abcd,aecf->e", "abcd,abcd->dcba")) {
      agrees("Einsum", () -> einsum(equation, a, b));
    }
    agrees("Einsum", () -> einsum("abcd->cca", a));
  }

  @Test
  void convolutions() {
    Tensor image = rng.normal(2, 9, 8, 6);
    Tensor filter = rng.normal(3, 2, 6, 67);
    agrees("Conv2D", () -> conv2d(image, filter, 1, Padding.SAME));
    Tensor grouped = rng.normal(2, 3, 3, 10);
    Op odd =
        Op.of("Conv2D")
            .attr("data_format", "NCHW")
            .attr("strides", List.of(1, 1, 2, 1))
            .attr("dilations", List.of(1, 1, 1, 2))
            .attr("padding", "EXPLICIT")
            .attr("explicit_paddings", List.of(0, 0, 0, 0, 2, 0, 1, 3));
    agrees("Conv2D", () -> run(odd, image.reshape(2, 6, 9, 8), grouped));
    Op volume = Op.of("Conv3D").attr("strides", List.of(1, 2, 1, 2, 1)).attr("padding", "SAME");
    agrees(
        "Conv3D", () -> run(volume, image.reshape(2, 3, 6, 8, 3), grouped.reshape(2, 1, 3, 3, 10)));
    Tensor depthwise = rng.normal(3, 3, 6, 2);
    agrees("DepthwiseConv2dNative", () -> depthwiseConv2d(image, depthwise, 2, Padding.SAME));
  }

  @Test
  void enoughResultsForLargeTilesOnAFewProcessors() {
    int length = 1100;
    Tensor tall = rng.normal(length, 18);
    Tensor wide = rng.normal(18, 131);
    Tensor filter = rng.normal(2, 1, 18, 131);
    agrees("MatMul", () -> tall.matmul(wide));
    agrees("MatMul", () -> wide.transpose().matmul(tall.transpose()));
    agrees("Conv2D", () -> conv2d(tall.reshape(2, length / 10, 5, 18), filter, 1, Padding.SAME));
  }

  @Test
  void longSumsWithFewResults() {
    Tensor a = rng.normal(5, 700);
    Tensor b = rng.normal(700, 9);
    Tensor bias = rng.normal(9);
    agreesCompiled("_FusedBatchMatMul", a, in -> in.matmul(b).add(bias).relu());
    agrees("MatMul", () -> a.slice(":1").matmul(b));
    agrees("MatMul", () -> a.matmul(b.slice(":, :1")));
    agrees("Einsum", () -> einsum("ak,bk->aab", a, a));
  }

  @Test
  void attentionHeadsWhereTheyLie() {
    Tensor x = rng.normal(2, 20, 3, 8);
    Tensor scores = rng.normal(2, 3, 20, 20);
    agrees("Einsum", () -> einsum("aecd,abcd->acbe", x, x.square()));
    agrees("Einsum", () -> einsum("acbe,aecd->abcd", scores, x));
    agrees("Einsum", () -> einsum("acbe,abcd->aecd", scores.slice(":1"), x.slice(":1")));
  }

  /** The filter's height and width, its input channels, the stride, the dilation, the padding. */
  @ParameterizedTest
  @CsvSource({
    "3, 3, 6, 1, 1, SAME",
    "3, 3, 6, 2, 1, SAME",
    "2, 4, 6, 3, 1, VALID",
    "1, 1, 6, 1, 1, SAME",
    "1, 1, 6, 2, 1, SAME",
    "3, 2, 6, 1, 2, SAME",
    "3, 3, 2, 2, 1, SAME",
    "3, 3, 1, 1, 1, VALID"
  })
  void convolutionsAndTheirGradients(
      int height, int width, int channels, int stride, int dilation, String padding) {
    Tensor filter = rng.normal(height, width, channels, 72);
    for (String format : List.of("NHWC", "NCHW")) {
      boolean isLast = format.equals("NHWC");
      Tensor image = isLast ? rng.normal(3, 10, 9, 6) : rng.normal(3, 6, 10, 9);
      Function<String, Op> op =
          name ->
              Op.of(name)
                  .attr("data_format", format)
                  .attr("padding", padding)
                  .attr(
                      "strides",
                      isLast ? List.of(1, stride, stride, 1) : List.of(1, 1, stride, stride))
                  .attr(
                      "dilations",
                      isLast ? List.of(1, dilation, 1, 1) : List.of(1, 1, dilation, 1));
      agrees("Conv2D", () -> run(op.apply("Conv2D"), image, filter));
      Tensor gradient = run(op.apply("Conv2D"), image, filter).sin();
      for (String name : List.of("Conv2DBackpropInputV2", "Conv2DBackpropFilterV2")) {
        agrees(name, () -> run(op.apply(name), image, filter, gradient));
      }
    }
  }

  @Test
  void pooling() {
    Tensor image = rng.normal(2, 9, 8, 7);
    agrees("MaxPool", () -> maxPool2d(image, 3, 2, Padding.SAME));
    agrees("AvgPool", () -> avgPool2d(image, 3, 2, Padding.SAME));
  }

  @Test
  void singleOpsAtTheirEdges() {
    Tensor column = tensor(0f, -0f, 0.5f, -2.5f, 7f, 200f, -200f, 1f / 0, -1f / 0, Float.NaN);
    Tensor x = column.reshape(10, 1).add(zeros(10, 10));
    Tensor y = x.transpose();
    for (String op : List.of("Div", "Maximum", "Pow", "Less", "LeakyReluGrad")) {
      agrees(op, () -> run(Op.of(op), x, y));
    }
    agrees("Cast", () -> x.cast(DType.FLOAT16).cast(DType.FLOAT32));
    agrees("SelectV2", () -> where(x.greater(y), column, tensor(1f)));
  }

  @Test
  void moreAxesThanAKernelTakes() {
    Tensor a = rng.normal(2, 1, 2, 1, 2, 1, 2, 1, 2);
    Tensor b = rng.normal(1, 2, 1, 2, 1, 2, 1, 2, 1);
    agrees("AddV2", () -> a.add(b));
    agrees("Transpose", () -> a.add(b).transpose(8, 7, 6, 5, 4, 3, 2, 1, 0));
  }

  @Test
  void reductionsOfEveryShape() {
    Tensor x = rng.normal(3, 70, 5, 9);
    for (int[] axes : new int[][] {{3}, {1}, {0, 2}, {1, 2, 3}, {0, 1}}) {
      agrees("Mean", () -> x.reduceMean(axes));
      agrees("Max", () -> x.reduceMax(axes));
    }
    Tensor tall = rng.uniform(8300, 3);
    agrees("Sum", () -> tall.reduceSum());
    agrees("Mean", () -> tall.reduceMean(0));
    agrees("Min", () -> tensor(1f, Float.NaN, 0f).reduceMin());
  }

  @Test
  void softmaxOfShortAndLongRows() {
    for (Tensor x : List.of(rng.normal(70, 13).mul(30), rng.normal(2, 1100))) {
      agrees("Softmax", x::softmax);
      agrees("LogSoftmax", x::logSoftmax);
    }
  }

  @Test
  void movingData() {
    Tensor x = rng.normal(2, 37, 45);
    agrees("Transpose", () -> x.transpose(0, 2, 1));
    agrees("Transpose", () -> x.transpose(1, 0, 2));
    agrees("StridedSlice", () -> x.slice("::-1, 3:30:4, 7"));
    agrees("ConcatV2", () -> concat(List.of(x, x.slice(":, :2"), zeros(2, 0, 45)), 1));
    Tensor amounts = tensor(Shape.of(3, 2), 1, 0, 2, 3, 0, 4);
    agrees("PadV2", () -> Raw.padV2(x, amounts, tensor(7f)));
    agrees("MirrorPad", () -> run(Op.of("MirrorPad").attr("mode", "REFLECT"), x, amounts));
    Op gather = Op.of("GatherV2").attr("batch_dims", 1);
    agrees("GatherV2", () -> run(gather, x, tensor(Shape.of(2, 2), 36, 0, 5, 5), tensor(1)));
    assertThatThrownBy(() -> context.run(() -> run(Op.of("Gather"), x, tensor(2))))
        .isInstanceOf(MillraceException.class)
        .hasMessageContaining("is not in [0, 2)");
  }

  @Test
  void fusedOps() {
    Tensor x = rng.normal(2, 5, 5, 20);
    Tensor bias = rng.normal(20);
    Tensor filter = rng.normal(1, 2, 20, 20);
    Tensor w = rng.normal(20, 20);
    Tensor mask = rng.normal(2, 1, 1, 20).greater(0);
    agreesCompiled(
        "_FusedConvolution",
        x,
        in -> conv2d(in, filter, 1, Padding.SAME).add(bias).add(in).relu6());
    agreesCompiled("_FusedBatchMatMul", x, in -> in.reshape(50, 20).matmul(w).add(bias).tanh());
    agreesCompiled("_FusedSoftmax", x, in -> where(mask, in.mul(0.5), -1e9).softmax());
    agreesCompiled(
        "_FusedElementwise",
        x,
        in -> {
          Tensor scaled = in.mul(bias).sigmoid();
          Tensor isLarge = scaled.greater(0.5);
          Tensor picked = where(mask, where(isLarge, in, scaled), 2);
          return concat(List.of(picked, scaled, isLarge.cast(DType.INT32).cast(DType.FLOAT32)), 0);
        });
    agreesCompiled(
        "_LayerNorm",
        x,
        in -> {
          Op mean = Op.of("Mean").attr("keep_dims", true);
          Tensor centred = in.sub(run(mean, in, tensor(-1)));
          Tensor variance = run(mean, centred.square(), tensor(-1));
          return centred.mul(variance.add(1e-3).rsqrt()).mul(bias).add(bias);
        });
  }

  @Test
  void theDriverLeavesTheJvmItsSignals() {
    int zero = (int) context.run(() -> tensor(0f).abs()).toFloat();
    assertThatThrownBy(() -> IO.println(7 / zero)).isInstanceOf(ArithmeticException.class);
  }
}
