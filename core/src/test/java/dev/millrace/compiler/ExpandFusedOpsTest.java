package dev.millrace.compiler;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Graphs;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ExpandFusedOpsTest {
  private final Graphs graph = new Graphs();
  private final Random random = new Random(1);

  private Output values(long... dims) {
    Shape shape = Shape.of(dims);
    return graph.feed(
        HostTensor.of(DType.FLOAT32, shape, random.doubles(shape.elementCount(), -1, 1).toArray()));
  }

  private void assertSame(Output fused, Output plain) {
    HostTensor[] results = graph.run(fused, plain);
    Ops.assertClose(results[0], results[1], 1e-5);
  }

  @Test
  void aProductTakesItsAttributesAndStepsAlong() {
    Output a = values(3, 4);
    Output b = values(5, 4);
    Output bias = values(5);
    var transposed = Attributes.of("transpose_b", true);
    assertSame(
        graph.op(
            "_FusedMatMul",
            transposed
                .with("fused_ops", List.of("BiasAdd", "LeakyRelu"))
                .with("leakyrelu_alpha", 0.5f),
            a,
            b,
            bias),
        graph.op(
            "LeakyRelu",
            Attributes.of("alpha", 0.5f),
            graph.op("BiasAdd", graph.op("MatMul", transposed, a, b), bias)));
  }

  @Test
  void aBatchNormalizationFollowsTheChannelsOfItsConvolution() {
    Output x = values(1, 2, 5, 5);
    Output filter = values(3, 3, 2, 5);
    Output v = graph.op("Abs", values(5));
    var format = Attributes.of("data_format", "NCHW");
    var window = format.with("strides", List.of(1L, 1L, 1L, 1L)).with("padding", "SAME");
    assertSame(
        graph.op(
            "_FusedConv2D",
            window
                .with("fused_ops", List.of("FusedBatchNorm"))
                .with("num_args", 4)
                .with("num_host_args", 0),
            x,
            filter,
            v,
            v,
            v,
            v),
        graph.op(
            "FusedBatchNormV3",
            format.with("is_training", false),
            graph.op("Conv2D", window, x, filter),
            v,
            v,
            v,
            v));
  }

  @Test
  void aCompositionRunsItsOpsInOrder() {
    Output x = values(7);
    assertSame(
        graph.op("_UnaryOpsComposition", Attributes.of("op_names", List.of("Neg", "Exp")), x),
        graph.op("Exp", graph.op("Neg", x)));
  }

  @Test
  void anUnknownStepIsNamed() {
    Output fused =
        graph.op("_UnaryOpsComposition", Attributes.of("op_names", List.of("Twirl")), values(7));
    assertThatThrownBy(() -> graph.run(fused)).hasMessageContaining("Twirl");
  }
}
