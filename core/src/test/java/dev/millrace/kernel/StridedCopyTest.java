package dev.millrace.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.host.HostTensor;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StridedCopyTest {
  private static final Workers THREADS = new Workers(3);

  @Test
  void agreesWithAnElementLoopOnRandomLayouts() {
    var random = new SplittableRandom(1);
    for (int round = 0; round < 400; round++) {
      int[] dims = new int[random.nextInt(6)];
      int longest = dims.length <= 2 ? 300 : dims.length == 3 ? 40 : 7;
      int shortest = round % 20 == 0 ? 0 : 1;
      Arrays.setAll(dims, _ -> random.nextInt(shortest, longest));
      Layout from = Layout.random(dims, random, true);
      Layout to = Layout.random(dims, random, false);
      int[] source = IntStream.range(1, from.length + 1).toArray();
      int[] expected = new int[to.length];
      int[] actual = new int[to.length];
      for (int i = 0; i < Shape.of(dims).elementCount(); i++) {
        expected[to.place(dims, i)] = source[from.place(dims, i)];
      }
      StridedCopy.copy(
          dims, source, from.offset, from.strides, actual, to.offset, to.strides, THREADS);
      assertThat(Arrays.mismatch(actual, expected)).as("%s", Shape.of(dims)).isEqualTo(-1);
    }
  }

  @Test
  void floatsAgreeBeforeAndAfterTheVectorLoopsAreCompiled() {
    var random = new SplittableRandom(2);
    for (int round = 0; round < 1500; round++) {
      if (round == 200) {
        WarmUp.finish();
      }
      int[] dims = {
        random.nextInt(1, 4), random.nextInt(1, 300), random.nextInt(1, round % 4 == 0 ? 300 : 18)
      };
      Layout from = Layout.random(dims, random, true);
      Layout to = Layout.random(dims, random, false);
      float[] source = new float[from.length];
      for (int i = 0; i < source.length; i++) {
        source[i] = i + 1;
      }
      float[] expected = new float[to.length];
      float[] actual = new float[to.length];
      for (int i = 0; i < dims[0] * dims[1] * dims[2]; i++) {
        expected[to.place(dims, i)] = source[from.place(dims, i)];
      }
      StridedCopy.copy(
          dims, source, from.offset, from.strides, actual, to.offset, to.strides, THREADS);
      assertThat(Arrays.mismatch(actual, expected)).as("round %d", round).isEqualTo(-1);
    }
  }

  @Test
  void transposesAndFillsEveryKindOfArray() {
    for (DType dtype :
        List.of(
            DType.FLOAT32,
            DType.FLOAT64,
            DType.INT8,
            DType.FLOAT16,
            DType.INT32,
            DType.INT64,
            DType.BOOL,
            DType.COMPLEX128)) {
      HostTensor input = HostTensor.of(dtype, Shape.of(2, 3), 0, 1, 2, 0, 0, 5);
      HostTensor output = HostTensor.zeros(dtype, Shape.of(3, 2));
      StridedCopy.transpose(input, new int[] {1, 0}, output, THREADS);
      assertThat(output.array())
          .isEqualTo(HostTensor.of(dtype, output.shape(), 0, 0, 1, 0, 2, 5).array());

      HostTensor filled = HostTensor.zeros(dtype, Shape.of(120_001));
      StridedCopy.fill(HostTensor.of(dtype, Shape.scalar(), 1), filled, THREADS);
      assertThat(Arrays.stream(filled.toLongs()).allMatch(value -> value == 1))
          .as("%s", dtype)
          .isTrue();
    }
  }

  /** A block with its axes in any order, with gaps, backwards or repeated. */
  private static final class Layout {
    final int[] strides;
    int offset;
    int length = 1;

    Layout(int rank) {
      strides = new int[rank];
    }

    static Layout random(int[] dims, SplittableRandom random, boolean mayRepeat) {
      var layout = new Layout(dims.length);
      List<Integer> order =
          new ArrayList<>(IntStream.range(0, dims.length).boxed().toList().reversed());
      if (random.nextInt(3) == 0) {
        Collections.shuffle(order, random);
      }
      for (int axis : order) {
        int kind = random.nextInt(8);
        if (kind != 0 || !mayRepeat) {
          int stride = layout.length * (kind == 1 ? 2 : 1);
          layout.strides[axis] = kind == 2 ? -stride : stride;
          layout.offset += kind == 2 ? stride * Math.max(dims[axis] - 1, 0) : 0;
          layout.length = stride * Math.max(dims[axis], 1);
        }
      }
      return layout;
    }

    int place(int[] dims, int index) {
      int place = offset;
      for (int axis = dims.length - 1, rest = index; axis >= 0; axis--) {
        place += rest % dims[axis] * strides[axis];
        rest /= dims[axis];
      }
      return place;
    }
  }
}
