package dev.millrace.kernel.math;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BroadcastProperties {
  private static final Ops THREADED = Ops.withThreads(3);
  private static final int[] SIZES = {1, 2, 3, 7, 16, 33, 64, 200, 513, 9000};

  @Property(tries = 120, seed = "1")
  void selectAndSubtractMatchNaiveLoops(@ForAll long seed) {
    var random = new Random(seed);
    long[] dims = new long[random.nextInt(5)];
    long limit = random.nextInt(20) == 0 ? 3_000_000 : 60_000;
    for (int i = dims.length - 1; i >= 0; i--) {
      dims[i] = Math.min(limit, SIZES[random.nextInt(SIZES.length)]);
      limit /= dims[i];
    }
    DType dtype =
        List.of(DType.FLOAT32, DType.FLOAT32, DType.INT32, DType.FLOAT64).get(random.nextInt(4));
    HostTensor x = operand(random, dims, dtype);
    HostTensor y = operand(random, dims, dtype);
    HostTensor mask = operand(random, dims, DType.BOOL);
    check("Sub", v -> v[0] - v[1], x, y);
    check("Less", v -> v[0] < v[1] ? 1 : 0, x, y);
    check("SelectV2", v -> v[0] != 0 ? v[1] : v[2], mask, x, y);
  }

  private static HostTensor operand(Random random, long[] dims, DType dtype) {
    int skipped = random.nextInt(4) == 0 ? random.nextInt(dims.length + 1) : 0;
    Shape shape =
        Shape.of(
            Arrays.stream(dims).skip(skipped).map(d -> random.nextInt(3) == 0 ? 1 : d).toArray());
    int bound = dtype == DType.BOOL ? 2 : 1000;
    return HostTensor.ofLongs(dtype, shape, random.longs(shape.elementCount(), 0, bound).toArray());
  }

  private static void check(String op, ToDoubleFunction<double[]> naive, HostTensor... inputs) {
    HostTensor result = THREADED.call(op, Attributes.NONE, inputs)[0];
    double[][] operands = Arrays.stream(inputs).map(HostTensor::toDoubles).toArray(double[][]::new);
    double[] expected = new double[result.size()];
    double[] values = new double[inputs.length];
    for (int i = 0; i < expected.length; i++) {
      for (int k = 0; k < inputs.length; k++) {
        values[k] = operands[k][source(i, result, inputs[k])];
      }
      expected[i] = naive.applyAsDouble(values);
    }
    assertThat(Arrays.mismatch(result.toDoubles(), expected))
        .as("%s of %s", op, List.of(inputs))
        .isEqualTo(-1);
  }

  private static int source(int index, HostTensor result, HostTensor input) {
    int at = 0;
    for (int back = 1, rest = index, stride = 1; back <= input.rank(); back++) {
      at += rest % result.dim(-back) % input.dim(-back) * stride;
      rest /= result.dim(-back);
      stride *= input.dim(-back);
    }
    return at;
  }
}
