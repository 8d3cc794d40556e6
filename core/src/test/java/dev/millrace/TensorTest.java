package dev.millrace;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import org.junit.jupiter.api.Test;

class TensorTest {
  @Test
  void copiesNestedArraysInAndOut() {
    int[][][] cube = {{{1, 2}}, {{3, 4}}};
    Tensor x = tensor(cube);
    cube[0][0][0] = 9;
    x.toIntArray()[1] = 9;
    assertThat(x.shape()).isEqualTo(Shape.of(2, 1, 2));
    assertThat(x.toArray(int[][][].class)).isDeepEqualTo(new int[][][] {{{1, 2}}, {{3, 4}}});
    assertThat(tensor(new String[][] {{"é", ""}}).toArray(String[][].class)[0])
        .containsExactly("é", "");
    assertThat(tensor(new float[0][3]).shape()).isEqualTo(Shape.of(0, 0));
    assertFails(INVALID_ARGUMENT, () -> x.toArray(int[].class));
    assertFails(INVALID_ARGUMENT, () -> tensor(new int[][] {{1}, {2, 3}}));
    assertFails(INVALID_ARGUMENT, () -> tensor(new int[][] {{1}, null}));
    assertFails(INVALID_ARGUMENT, () -> tensor(Shape.of(3), 1f, 2f));
  }

  @Test
  void convertsOnlyWhereNothingButPrecisionIsLost() {
    assertThat(tensor(3L).toInt()).isEqualTo(3);
    assertThat(Tf.scalar(DType.FLOAT16, 0.5).toDouble()).isEqualTo(0.5);
    assertThat(Tf.scalar(DType.UINT8, 255).toInt()).isEqualTo(255);
    assertFails(INVALID_ARGUMENT, () -> tensor(1L << 40).toInt());
    assertFails(INVALID_ARGUMENT, () -> tensor(1.5f).toInt());
    assertFails(INVALID_ARGUMENT, () -> tensor("1").toFloat());
    assertFails(INVALID_ARGUMENT, () -> tensor(1f, 2f).toFloat());
  }

  @Test
  void movesThroughBuffers() {
    FloatBuffer source = FloatBuffer.wrap(new float[] {0, 1, 2}).position(1);
    Tensor x = tensor(Shape.of(2, 1), source);
    assertThat(source.position()).isEqualTo(1);
    assertThat(tensor(FLOAT32, x.shape(), x.toByteBuffer()).contentEquals(x)).isTrue();
    FloatBuffer target = FloatBuffer.allocate(3);
    x.writeTo(target);
    assertThat(target.array()).containsExactly(1, 2, 0);
    assertFails(INVALID_ARGUMENT, () -> x.writeTo(target));
    assertThat(tensor(DType.UINT8, Shape.of(1), ByteBuffer.wrap(new byte[] {-1})).toInt())
        .isEqualTo(255);
  }

  @Test
  void printsReadably() {
    assertThat(tensor(new float[][] {{0.002f, 100, -1.5e-9f}}))
        .hasToString("float32[1, 3] [[0.002, 100, -1.5e-9]]");
    assertThat(Tf.range(4).reshape(2, 2)).hasToString("int32[2, 2]\n[[0, 1],\n [2, 3]]");
    assertThat(Tf.range(1000)).hasToString("int32[1000] [0, 1, 2, ..., 997, 998, 999]");
    assertThat(Tf.byteStrings("é\"".getBytes(UTF_8), new byte[] {-1}))
        .hasToString("string[2] [\"é\\\"\", \"\\xff\"]");
    assertThat(Tf.complex(tensor(1f), tensor(-2f))).hasToString("complex64[] 1-2i");
    assertThat(Tf.zeros(0, 2)).hasToString("float32[0, 2] []");
  }

  @Test
  void buildsSparseAndRaggedTensors() {
    Tensor dense = tensor(new float[][] {{0, 5}, {6, 0}});
    SparseTensor sparse = SparseTensor.from(SparseTensor.of(dense).as("x"), "x");
    assertThat(sparse.values().toFloatArray()).containsExactly(5, 6);
    assertThat(sparse.toDense().contentEquals(dense)).isTrue();
    assertThat(
            RaggedTensor.ofRowLengths(tensor(1, 2, 3), 2, 0, 1)
                .rowSplits()
                .getFirst()
                .toLongArray())
        .containsExactly(0, 2, 2, 3);
    assertFails(INVALID_ARGUMENT, () -> RaggedTensor.ofRowLengths(tensor(1, 2, 3), 2));
  }

  @Test
  void buildsExamples() {
    Example example = Example.of("age", 41f).with("ids", 1, 2).with("city", "Oslo");
    Example read = Example.parse(Example.batch(Example.empty(), example).toByteStrings()[1]);
    assertThat(read)
        .isEqualTo(example)
        .hasToString("{age: float32[1] [41], city: string[1] [\"Oslo\"], ids: int64[2] [1, 2]}");
    assertFails(NOT_FOUND, () -> read.get("name"));
  }
}
