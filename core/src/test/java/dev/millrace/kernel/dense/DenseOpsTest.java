package dev.millrace.kernel.dense;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DenseOpsTest {
  private static final Attributes VALID =
      Attributes.of("strides", new long[] {1, 1, 1, 1}).with("padding", "VALID");

  private static HostTensor counting(DType dtype, long... dims) {
    Shape shape = Shape.of(dims);
    return HostTensor.ofLongs(
        dtype, shape, LongStream.rangeClosed(1, shape.elementCount()).toArray());
  }

  private static HostTensor einsum(String equation, HostTensor... inputs) {
    return Ops.one("Einsum", Attributes.of("equation", equation), inputs);
  }

  /** The expected positions are TensorFlow's, with its default settings. */
  @ParameterizedTest
  @CsvSource({
    "Conv3D, FLOAT32, 1",
    "Conv3D, BFLOAT16, 1",
    "Conv3D, FLOAT16, 2",
    "Conv3D, FLOAT64, 2",
    "Conv, FLOAT32, 2"
  })
  void sparseWindowsInAVolumeStartWhereTensorFlowsDo(String op, DType dtype, int first) {
    Attributes attrs = Attributes.of("strides", new long[] {1, 4, 4, 4, 1}).with("padding", "SAME");
    for (int axis = 1; axis <= 3; axis++) {
      long[] dims = {1, 1, 1, 1, 1};
      dims[axis] = 8;
      assertThat(Ops.one(op, attrs, counting(dtype, dims), counting(dtype, 1, 1, 1, 1, 1)).toInts())
          .containsExactly(first, first + 4);
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = {"FLOAT32", "FLOAT64", "FLOAT16", "BFLOAT16", "INT32", "INT64", "UINT8", "COMPLEX64"})
  void multipliesEveryKindOfNumber(DType dtype) {
    HostTensor product =
        Ops.one(
            "MatMul",
            Attributes.of("transpose_b", true),
            counting(dtype, 2, 3),
            counting(dtype, 2, 3));
    assertThat(product.toDoubles()).containsExactly(14, 32, 32, 77);
  }

  /** Small whole parts make every sum exact. */
  @ParameterizedTest
  @EnumSource(names = {"COMPLEX64", "COMPLEX128"})
  void complexProductsAgreeWithTheirDefinition(DType dtype) {
    var random = new Random(1);
    for (int form = 0; form < 12; form++) {
      boolean adjointX = form % 2 == 1;
      boolean adjointY = form % 4 > 1;
      int m = form < 4 ? 1 : random.nextInt(1, 40);
      int k = random.nextInt(1, 150);
      int n = random.nextInt(1, 70);
      Complex[] x = complexes(random, m * k);
      Complex[] y = complexes(random, k * n);
      Complex[] expected = new Complex[m * n];
      for (int i = 0; i < expected.length; i++) {
        expected[i] = Complex.ZERO;
        for (int p = 0; p < k; p++) {
          Complex a = adjointX ? x[p * m + i / n].conjugate() : x[i / n * k + p];
          Complex b = adjointY ? y[i % n * k + p].conjugate() : y[p * n + i % n];
          expected[i] = expected[i].add(a.multiply(b));
        }
      }
      HostTensor product =
          Ops.one(
              "BatchMatMulV2",
              Attributes.of("adj_x", adjointX).with("adj_y", adjointY),
              HostTensor.wrap(DType.COMPLEX128, adjointX ? Shape.of(k, m) : Shape.of(m, k), x)
                  .cast(dtype),
              HostTensor.wrap(DType.COMPLEX128, adjointY ? Shape.of(n, k) : Shape.of(k, n), y)
                  .cast(dtype));
      assertThat(product.toComplexes()).isEqualTo(expected);
    }
  }

  private static Complex[] complexes(Random random, int count) {
    return Stream.generate(() -> new Complex(random.nextInt(-9, 10), random.nextInt(-9, 10)))
        .limit(count)
        .toArray(Complex[]::new);
  }

  @ParameterizedTest
  @CsvSource({"1, 300, 70, 1", "400, 1, 45, 1", "500, 3, 5, 4"})
  void thinFloatProductsAgreeWithTheirDefinition(int batch, int m, int k, int n) {
    var random = new Random(2);
    Shape left = Shape.of(batch, m, k);
    Shape right = Shape.of(batch, k, n);
    HostTensor x =
        HostTensor.ofLongs(
            DType.FLOAT32, left, random.longs((long) batch * m * k, -9, 9).toArray());
    HostTensor y =
        HostTensor.ofLongs(
            DType.FLOAT32, right, random.longs((long) batch * k * n, -9, 9).toArray());
    float[] expected = new float[batch * m * n];
    for (int i = 0; i < expected.length; i++) {
      for (int p = 0; p < k; p++) {
        expected[i] += x.floats()[i / n * k + p] * y.floats()[(i / n / m * k + p) * n + i % n];
      }
    }
    assertThat(Ops.one("BatchMatMulV2", x, y).toFloats()).containsExactly(expected);
  }

  @Test
  void int64ProductsAreExact() {
    HostTensor big = HostTensor.ofLongs(DType.INT64, Shape.of(1, 1), (1L << 31) + 1);
    assertThat(Ops.one("MatMul", big, big).asLong()).isEqualTo((1L << 62) + (1L << 32) + 1);
  }

  @Test
  void anAdjointConjugates() {
    HostTensor z = HostTensor.zeros(DType.COMPLEX128, Shape.of(1, 1));
    z.store(new Complex[] {new Complex(3, 4)});
    assertThat(Ops.one("BatchMatMulV2", Attributes.of("adj_x", true), z, z).toComplexes())
        .containsExactly(new Complex(25, 0));
  }

  @Test
  void batchesBroadcast() {
    HostTensor product =
        Ops.one(
            "BatchMatMulV2", counting(DType.FLOAT32, 2, 1, 1, 2), counting(DType.FLOAT32, 3, 2, 1));
    assertThat(product.shape()).isEqualTo(Shape.of(2, 3, 1, 1));
    assertThat(product.toDoubles()).containsExactly(5, 11, 17, 11, 25, 39);
  }

  @Test
  void einsumTakesAndMakesDiagonals() {
    assertThat(einsum("ii->", counting(DType.FLOAT32, 3, 3)).asDouble()).isEqualTo(15);
    assertThat(einsum("i->ii", counting(DType.INT32, 2)).toLongs()).containsExactly(1, 0, 0, 2);
    assertThat(einsum("...i->i...", counting(DType.FLOAT32, 2, 2)).toDoubles())
        .containsExactly(1, 3, 2, 4);
  }

  @Test
  void einsumAgreesWithItsDefinitionInAnyOrderOfLabels() {
    var random = new Random(1);
    int[] sizes = {2, 3, 17, 5, 1};
    for (int trial = 0; trial < 60; trial++) {
      List<Integer> x = labels(random, List.of(0, 1, 2, 3, 4));
      List<Integer> y = labels(random, List.of(0, 1, 2, 3, 4));
      List<Integer> z = labels(random, Stream.concat(x.stream(), y.stream()).distinct().toList());
      HostTensor first = Ops.random(trial, x.stream().mapToLong(label -> sizes[label]).toArray());
      HostTensor second = Ops.random(-trial, y.stream().mapToLong(label -> sizes[label]).toArray());
      HostTensor expected =
          HostTensor.zeros(
              DType.FLOAT32, Shape.of(z.stream().mapToLong(label -> sizes[label]).toArray()));
      int repeats =
          IntStream.range(0, 5)
              .filter(label -> !x.contains(label) && !y.contains(label))
              .map(label -> sizes[label])
              .reduce(1, (a, b) -> a * b);
      for (int i = 0; i < 2 * 3 * 17 * 5; i++) {
        int[] at = {i % 2, i / 2 % 3, i / 6 % 17, i / 102, 0};
        ToIntFunction<List<Integer>> offset =
            term -> term.stream().reduce(0, (sum, label) -> sum * sizes[label] + at[label]);
        expected.floats()[offset.applyAsInt(z)] +=
            first.floats()[offset.applyAsInt(x)]
                * second.floats()[offset.applyAsInt(y)]
                / (float) repeats;
      }
      Ops.assertClose(
          einsum(text(x) + "," + text(y) + "->" + text(z), first, second), expected, 1e-4);
    }
  }

  private static List<Integer> labels(Random random, List<Integer> from) {
    List<Integer> shuffled = new ArrayList<>(from);
    Collections.shuffle(shuffled, random);
    return shuffled.subList(0, Math.max(0, from.size() - random.nextInt(4)));
  }

  private static String text(List<Integer> labels) {
    return labels.stream()
        .map(label -> Character.toString('a' + label))
        .collect(Collectors.joining());
  }

  @ParameterizedTest
  @EnumSource(names = {"FLOAT32", "FLOAT64", "FLOAT16", "INT32"})
  void convolvesWithPaddingAndStrides(DType dtype) {
    Attributes attrs = VALID.with("padding", "SAME").with("strides", new long[] {1, 2, 2, 1});
    assertThat(
            Ops.one("Conv2D", attrs, counting(dtype, 1, 3, 3, 1), counting(dtype, 2, 2, 1, 1))
                .toDoubles())
        .containsExactly(37, 21, 23, 9);
  }

  @Test
  void channelsFirstGivesTheTransposedResults() {
    HostTensor image = Ops.random(1, 2, 5, 6, 3);
    HostTensor filter = Ops.random(2, 2, 3, 3, 4);
    Attributes first = VALID.with("data_format", "NCHW");
    UnaryOperator<HostTensor> move = tensor -> einsum("bhwc->bchw", tensor);
    HostTensor output = Ops.one("Conv2D", VALID, image, filter);
    Ops.assertClose(Ops.one("Conv2D", first, move.apply(image), filter), move.apply(output), 1e-6);
    Ops.assertClose(
        Ops.one("Conv2DBackpropInputV2", first, move.apply(image), filter, move.apply(output)),
        move.apply(Ops.one("Conv2DBackpropInputV2", VALID, image, filter, output)),
        1e-6);
    Ops.assertClose(
        Ops.one("Conv2DBackpropFilterV2", first, move.apply(image), filter, move.apply(output)),
        Ops.one("Conv2DBackpropFilterV2", VALID, image, filter, output),
        1e-6);
  }

  @Test
  void convTakesOneSpatialDimensionAndSeveralOfBatch() {
    Attributes attrs = VALID.with("strides", new long[] {1, 1, 1}).with("batch_dims", 2);
    HostTensor output =
        Ops.one(
            "Conv", attrs, counting(DType.FLOAT32, 2, 1, 3, 1), counting(DType.FLOAT32, 2, 1, 1));
    assertThat(output.shape()).isEqualTo(Shape.of(2, 1, 2, 1));
    assertThat(output.toDoubles()).containsExactly(5, 8, 14, 17);
  }

  @Test
  void operandsThatDoNotFitAreNamed() {
    assertThatThrownBy(() -> Ops.one("MatMul", Ops.random(1, 2, 3), Ops.random(1, 4, 5)))
        .hasMessageContaining("[2, 3] and [4, 5]");
    assertThatThrownBy(
            () -> Ops.one("Conv2D", VALID, Ops.random(1, 1, 3, 3, 4), Ops.random(1, 1, 1, 3, 2)))
        .hasMessageContaining("4 channels");
    assertThatThrownBy(() -> einsum("ij->k", Ops.random(1, 2, 2)))
        .hasMessageContaining("label 'k'");
  }
}
