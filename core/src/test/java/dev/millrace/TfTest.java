package dev.millrace;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class TfTest {
  private final Tensor x = Tf.range(6).cast(FLOAT32).reshape(2, 3);

  /** Checks a result eagerly, traced, and traced without knowing even the rank. */
  private void check(Function<Tensor, Tensor> code, String expected) {
    var blind = function(code).trace(new TensorSpec("x", FLOAT32, Shape.unknown()));
    for (Tensor result : List.of(code.apply(x), function(code).call(x), blind.call(x))) {
      assertThat(result.toString().replaceAll("\\s+", " ")).isEqualTo(expected);
    }
  }

  @Test
  void numbersTakeTheOtherOperandsDtype() {
    check(
        t -> Tf.sub(1, t.div(2)).pow(2).clipByValue(0.25, 2),
        "float32[2, 3] [[1, 0.25, 0.25], [0.25, 1, 2]]");
    assertThat(tensor(1L).add(Long.MAX_VALUE - 1).toLong()).isEqualTo(Long.MAX_VALUE);
    assertThat(tensor("a").add(tensor("b")).toText()).isEqualTo("ab");
    assertThat(tensor(-7).floorDiv(2).toInt()).isEqualTo(-4);
    assertFails(INVALID_ARGUMENT, () -> tensor(1).mul(0.5));
    assertFails(INVALID_ARGUMENT, () -> tensor(1).add(1L << 40));
    assertFails(INVALID_ARGUMENT, () -> tensor(1).div(2)).hasMessageContaining("floorDiv");
  }

  @Test
  void reduces() {
    check(Tensor::reduceSum, "float32[] 15");
    check(t -> t.sub(t.reduceMean(-1, true)), "float32[2, 3] [[-1, 0, 1], [-1, 0, 1]]");
    check(t -> t.reduceStd(0), "float32[3] [1.5, 1.5, 1.5]");
    check(t -> t.mul(1000).reduceLogSumExp(1), "float32[2] [2000, 5000]");
    check(t -> t.norm(1).square().round(), "float32[2] [5, 50]");
    check(t -> t.argmax(1), "int64[2] [2, 2]");
    check(t -> t.topK(1).values(), "float32[2, 1] [[2], [5]]");
    check(t -> t.greater(4).reduceAny(), "bool[] true");
  }

  @Test
  void multipliesMatrices() {
    check(t -> t.matmul(t.transpose()), "float32[2, 2] [[5, 14], [14, 50]]");
    check(t -> t.expandDims(0).matmul(t, false, true), "float32[1, 2, 2] [[[5, 14], [14, 50]]]");
    check(t -> Tf.einsum("ij, ij -> i", t, t), "float32[2] [5, 50]");
    Tensor i = Tf.complex(Tf.zeros(1, 1, 1), Tf.ones(1, 1, 1));
    assertThat(i.matmul(i, true, false)).hasToString("complex64[1, 1, 1] [[[-1+0i]]]");
  }

  @Test
  void slicesAsNumPyDoes() {
    check(t -> t.slice("1:, ::2"), "float32[1, 2] [[3, 5]]");
    check(t -> t.slice("..., None, -1"), "float32[2, 1] [[2], [5]]");
    check(t -> t.slice("0, ::-1"), "float32[3] [2, 1, 0]");
    check(t -> t.slice(Index.at(Tf.size(t).sub(5)), Index.until(tensor(2))), "float32[2] [3, 4]");
    for (String bad : List.of("", "a", "1:2:3:4", "::0", "5", "..., ...")) {
      assertFails(INVALID_ARGUMENT, () -> x.slice(bad));
    }
  }

  @Test
  void joinsAndSelects() {
    check(t -> Tf.concat(t.split(3, 1).reversed(), 1), "float32[2, 3] [[2, 1, 0], [5, 4, 3]]");
    check(t -> Tf.stack(t.reshape(2, 3).unstack(0), 1).slice("0"), "float32[2] [0, 3]");
    check(t -> Tf.booleanMask(t, t.greater(3)), "float32[2] [4, 5]");
    check(t -> Tf.where(t.less(2), t, -1).reduceSum(), "float32[] -3");
    assertThat(Tf.eye(2).toFloatArray()).containsExactly(1, 0, 0, 1);
    assertThat(Tf.linspace(0, 1, 3).toFloatArray()).containsExactly(0, 0.5f, 1);
    assertThat(Tf.zeros(DType.STRING, 2).toTextArray()).containsExactly("", "");
  }

  @Test
  void computesLayersAndLosses() {
    check(
        t -> Tf.conv2d(t.reshape(1, 2, 3, 1), Tf.ones(2, 2, 1, 1), 1, Padding.VALID).squeeze(),
        "float32[2] [8, 12]");
    check(
        t -> Tf.maxPool2d(t.reshape(1, 2, 3, 1), 2, 2, Padding.SAME).squeeze(),
        "float32[2] [4, 5]");
    Tensor labels = tensor(new int[][] {{0, 2}});
    String losses = "float32[1, 2] [[2408, 408]]";
    check(
        t -> Tf.sparseSoftmaxCrossEntropyWithLogits(labels, t.expandDims(0)).mul(1000).round(),
        losses);
    check(
        t ->
            Tf.softmaxCrossEntropyWithLogits(Tf.oneHot(labels, 3), t.expandDims(0))
                .mul(1000)
                .round(),
        losses);
    assertThat(Tf.sigmoidCrossEntropyWithLogits(tensor(1f, 1f), tensor(0f, -200f)).toFloatArray())
        .containsExactly(new float[] {0.693147f, 200}, within(1e-5f));
  }

  @Test
  void drawsTheNumbersOfTensorFlowsGenerator() {
    Rng rng = Rng.seeded(1);
    var draw = function(() -> rng.normal(3));
    assertThat(draw.call().toFloatArray())
        .containsExactly(new float[] {0.438423f, -0.534398f, -0.077103f}, within(1e-5f));
    assertThat(draw.call().toFloatArray())
        .containsExactly(new float[] {-0.839323f, 0.160368f, -0.861785f}, within(1e-5f));
    assertThat(rng.integers(0, 100, Shape.of(3)).toIntArray()).containsExactly(10, 70, 55);
    assertThat(rng.shuffle(Tf.range(4)).toIntArray()).containsExactlyInAnyOrder(0, 1, 2, 3);
    assertThat(rng.dropout(Tf.ones(100), 0.5).toFloatArray()).containsOnly(0, 2);
  }
}
