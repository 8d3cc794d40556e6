package dev.millrace.kernel.reduction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/**
 * Segments, running sums and the positions of extremes, on whole numbers so that sums are exact.
 */
class SegmentProperties {
  private static final Ops THREADED = Ops.withThreads(3);
  private static final Attributes NONE = Attributes.NONE;

  @Property(tries = 100, seed = "1")
  void sumsMatchANaiveLoop(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    DType dtype =
        pick(random, DType.FLOAT32, DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.COMPLEX64);
    int rows = random.nextInt(1, random.nextInt(4) == 0 ? 9000 : 100);
    int width = random.nextInt(1, 90);
    int[] ids = random.ints(rows, 0, random.nextInt(1, 30)).sorted().toArray();
    int[] picks = random.ints(rows, 0, rows).toArray();
    int[] unsorted = Arrays.stream(picks).map(row -> ids[row] - 1).toArray();
    int count = ids[rows - 1] + 1;
    double[] values = numbers(random, rows * width, 0);
    double[][] expected = new double[3][count * width];
    for (int i = 0; i < values.length; i++) {
      int row = i / width;
      expected[0][ids[row] * width + i % width] += values[i];
      expected[1][ids[row] * width + i % width] += values[picks[row] * width + i % width];
      if (unsorted[row] >= 0) {
        expected[2][unsorted[row] * width + i % width] += values[i];
      }
    }
    HostTensor x = HostTensor.of(dtype, Shape.of(rows, width), values);
    check(expected[0], "SegmentSum", NONE, x, HostTensor.vector(ids));
    check(
        expected[2],
        "UnsortedSegmentSum",
        NONE,
        x,
        HostTensor.vector(unsorted),
        HostTensor.scalar(count));
    if (dtype.isFloating()) {
      check(
          expected[1],
          "SparseSegmentSum",
          NONE,
          x,
          HostTensor.vector(picks),
          HostTensor.vector(ids));
    }
  }

  @Property(tries = 100, seed = "1")
  void sortedMaximaPassOverNanOnlyInWholeVectors(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    DType dtype = pick(random, DType.FLOAT32, DType.FLOAT64, DType.FLOAT16);
    int rows = random.nextInt(1, random.nextInt(4) == 0 ? 9000 : 40);
    int width = random.nextInt(1, 90);
    int[] ids = random.ints(rows, 0, rows).sorted().toArray();
    double[] values = numbers(random, rows * width, 0.2);
    double[] expected = new double[(ids[rows - 1] + 1) * width];
    int lanes = 32 / dtype.byteSize();
    for (int i = 0; i < values.length; i++) {
      int row = i / width;
      int at = ids[row] * width + i % width;
      if (row == 0 || ids[row] != ids[row - 1]) {
        expected[at] = values[i];
      } else if (Double.isNaN(values[i]) && i % width < width / lanes * lanes) {
        expected[at] = Double.isNaN(expected[at]) ? Double.NEGATIVE_INFINITY : expected[at];
      } else {
        expected[at] = expected[at] > values[i] ? expected[at] : values[i];
      }
    }
    HostTensor x = HostTensor.of(dtype, Shape.of(rows, width), values);
    check(expected, "SegmentMax", NONE, x, HostTensor.vector(ids));
  }

  @Property(tries = 150, seed = "1")
  void positionsOfExtremesMatchANaiveLoop(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    DType dtype =
        pick(random, DType.FLOAT32, DType.FLOAT64, DType.BFLOAT16, DType.INT64, DType.INT8);
    int[] dims = dims(random);
    double[] values = numbers(random, dims[0] * dims[1] * dims[2], dtype.isFloating() ? 0.3 : 0);
    int sign = random.nextBoolean() ? 1 : -1;
    double[] expected = new double[dims[0] * dims[2]];
    for (int i = 0; i < expected.length; i++) {
      double best = Double.NEGATIVE_INFINITY;
      for (int k = 0; k < dims[1]; k++) {
        double value = sign * values[(i / dims[2] * dims[1] + k) * dims[2] + i % dims[2]];
        if (value > best) {
          best = value;
          expected[i] = k;
        }
      }
    }
    HostTensor x = HostTensor.of(dtype, Shape.of(dims), values);
    check(expected, sign > 0 ? "ArgMax" : "ArgMin", NONE, x, HostTensor.scalar(1));
  }

  @Property(tries = 60, seed = "1")
  void runningSumsMatchANaiveLoop(
      @ForAll long seed, @ForAll boolean exclusive, @ForAll boolean reverse) {
    var random = new SplittableRandom(seed);
    int[] dims = dims(random);
    double[] values = numbers(random, dims[0] * dims[1] * dims[2], 0);
    double[] expected = new double[values.length];
    for (int i = 0; i < dims[0] * dims[2]; i++) {
      double total = 0;
      for (int k = 0; k < dims[1]; k++) {
        int at = (i / dims[2] * dims[1] + (reverse ? dims[1] - 1 - k : k)) * dims[2] + i % dims[2];
        expected[at] = exclusive ? total : total + values[at];
        total += values[at];
      }
    }
    Attributes attrs = Attributes.of(Map.of("exclusive", exclusive, "reverse", reverse));
    check(
        expected,
        "Cumsum",
        attrs,
        HostTensor.of(DType.FLOAT32, Shape.of(dims), values),
        HostTensor.scalar(1));
  }

  private static int[] dims(SplittableRandom random) {
    return new int[] {
      random.nextInt(1, 6),
      random.nextInt(1, 300),
      random.nextBoolean() ? 1 : random.nextInt(1, 400)
    };
  }

  private static DType pick(SplittableRandom random, DType... dtypes) {
    return dtypes[random.nextInt(dtypes.length)];
  }

  private static double[] numbers(SplittableRandom random, int count, double shareOfNan) {
    double[] values = new double[count];
    Arrays.setAll(
        values, _ -> random.nextDouble() < shareOfNan ? Double.NaN : random.nextInt(-60, 60));
    return values;
  }

  /** Each loop turns to its vector code part of the way through a property. */
  private static void check(double[] expected, String op, Attributes attrs, HostTensor... inputs) {
    double[] actual = THREADED.call(op, attrs, inputs)[0].toDoubles();
    assertThat(Arrays.mismatch(actual, expected))
        .as("%s of %s", op, inputs[0].dtype())
        .isEqualTo(-1);
    WarmUp.finish();
  }
}
