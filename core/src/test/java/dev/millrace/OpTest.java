package dev.millrace;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class OpTest {
  private final Tensor one = tensor(1f);

  @Test
  @DisplayName("EAG-01 an unknown name is NOT_FOUND as soon as it is described")
  void unknownName() {
    assertFails(NOT_FOUND, () -> Op.of("Nothing")).hasMessageContaining("Nothing");
  }

  @Test
  @DisplayName("EAG-02 dtypes and lengths are inferred, and nothing is converted")
  void inference() {
    assertThat(Op.of("AddN").input(one).input(one).input(one).execute().getFirst().toFloat())
        .isEqualTo(3);
    assertThat(Op.of("LeakyRelu").input(tensor(-10f)).execute().getFirst().toFloat()).isEqualTo(-2);
    assertFails(INVALID_ARGUMENT, () -> one.add(tensor(1)))
        .hasMessageContainingAll("AddV2", "float32", "int32");
  }

  @Test
  @DisplayName("EAG-03 wrong inputs, attribute kinds and dtypes are INVALID_ARGUMENT")
  void wrongUse() {
    assertFails(INVALID_ARGUMENT, () -> Op.of("AddV2").input(one).execute());
    assertFails(
        INVALID_ARGUMENT, () -> Op.of("LeakyRelu").input(one).attr("alpha", "much").execute());
    assertFails(INVALID_ARGUMENT, () -> tensor(4).sqrt());
  }

  @Test
  @DisplayName("EAG-04 a missing attribute is NOT_FOUND, and an undeclared one is ignored")
  void missingAttribute() {
    assertFails(NOT_FOUND, () -> Op.of("Cast").input(one).execute()).hasMessageContaining("DstT");
    assertThat(Op.of("Neg").input(one).attr("colour", "red").execute().getFirst().toFloat())
        .isEqualTo(-1);
  }

  @Test
  @DisplayName("EAG-05 a description can be read back, copied and merged")
  void inspection() {
    Tensor a = tensor(new float[][] {{1, 2}});
    Op op = Op.of("MatMul").input(a).input(a).attr("transpose_b", true);
    assertThat(op.device()).isEmpty();
    op = op.device("CPU:0");
    Op copy = Op.of(op.name()).device(op.device());
    for (Tensor input : op.inputs()) {
      copy = copy.input(input);
    }
    for (var attr : op.attributes().entrySet()) {
      copy = copy.attr(attr.getKey(), attr.getValue());
    }
    assertThat(copy.device()).isEqualTo("/device:CPU:0");
    assertThat(copy.execute().getFirst().toFloat()).isEqualTo(5);
    Op other = Op.of("MatMul").attr("transpose_a", true).attr("transpose_b", false);
    assertThat(op.withAttributesOf(other).attributes())
        .isEqualTo(Map.of("transpose_a", true, "transpose_b", true));
  }

  @Test
  @DisplayName("EAG-06 a list's length is known once its attribute is")
  void listLengths() {
    assertFails(NOT_FOUND, () -> Op.of("IdentityN").outputLength("output"));
    assertFails(NOT_FOUND, () -> Op.of("AddN").inputLength("inputs"));
    Op op = Op.of("IdentityN").inputList(List.of(one, tensor(2)));
    assertThat(op.inputLength("input")).isEqualTo(2);
    assertThat(op.outputLength("output")).isEqualTo(2);
    assertFails(INVALID_ARGUMENT, () -> op.inputLength("cheese"));
  }

  @Test
  @DisplayName("EAG-13 a missing axis and a released tensor are INVALID_ARGUMENT")
  void badQueries() {
    Tensor x = tensor(1f, 2f);
    assertFails(INVALID_ARGUMENT, () -> x.shape().size(1));
    x.release();
    assertFails(INVALID_ARGUMENT, x::shape);
    assertFails(INVALID_ARGUMENT, x::neg);
    assertThat(x.toString()).contains("released");
  }

  @Test
  @DisplayName("EAG-15 a kernel's failure comes from the call, and the next op runs")
  void syncFailure() {
    assertFails(INVALID_ARGUMENT, () -> Tf.ones(2, 2).matmul(Tf.ones(3, 2)))
        .hasMessageContainingAll("MatMul", "[2, 2]", "[3, 2]");
    assertThat(one.neg().toFloat()).isEqualTo(-1);
  }

  @Test
  void rawGroupsOutputsAndChecksLists() {
    Raw.SparseSplitResult parts =
        Raw.sparseSplit(
            tensor(0L), tensor(new long[][] {{0}, {3}}), tensor(5f, 6f), tensor(new long[] {4}), 2);
    assertThat(parts.outputValues()).extracting(Tensor::toFloat).containsExactly(5f, 6f);
    assertThat(Raw.cumsum(tensor(1, 2, 3), tensor(0), o -> o.reverse(true)).toIntArray())
        .containsExactly(6, 5, 3);
    assertFails(INVALID_ARGUMENT, () -> Raw.dynamicStitch(List.of(tensor(0)), List.of(one, one)));
  }

  @Test
  void aSeededRandomOpGoesOnCountingWhenTheCacheOverflows() {
    try (Context context = Context.builder().build()) {
      context.run(() -> {
        Supplier<Float> draw =
            () -> Raw.randomUniform(tensor(new int[0]), FLOAT32, o -> o.seed(1)).toFloat();
        float first = draw.get();
        IntStream.range(0, 5000).forEach(one::leakyRelu);
        assertThat(draw.get()).isNotEqualTo(first);
      });
    }
  }
}
