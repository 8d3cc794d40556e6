package dev.millrace.kernel.array;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SearchProperties {
  private static final List<DType> DTYPES =
      List.of(DType.FLOAT32, DType.FLOAT64, DType.FLOAT16, DType.INT32, DType.INT64);

  @Property(tries = 150, seed = "1")
  void whereListsTheTrueElements(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int[] dims = random.ints(random.nextInt(4), 0, 45).toArray();
    double share = Math.pow(random.nextDouble(1.1), 6);
    Shape shape = Shape.of(dims);
    double[] mask = random.doubles(shape.elementCount()).map(x -> x < share ? 1 : 0).toArray();
    int[] found = IntStream.range(0, mask.length).filter(i -> mask[i] == 1).toArray();
    long[] expected = new long[found.length * dims.length];
    for (int i = 0; i < found.length; i++) {
      for (int axis = dims.length - 1, rest = found[i]; axis >= 0; rest /= dims[axis--]) {
        expected[i * dims.length + axis] = rest % dims[axis];
      }
    }
    HostTensor input = HostTensor.of(DType.BOOL, shape, mask);
    HostTensor actual = Ops.withThreads(3).call("Where", Attributes.NONE, input)[0];
    assertThat(actual.shape()).isEqualTo(Shape.of(found.length, dims.length));
    assertThat(actual.toLongs()).isEqualTo(expected);
  }

  @Property(tries = 150, seed = "1")
  void topKIsTheStartOfAStableSort(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int[] values = random.ints(random.nextInt(1, 900), -200, 200).toArray();
    int k = 1 + random.nextInt(random.nextBoolean() ? values.length : Math.min(values.length, 20));
    int[] order =
        IntStream.range(0, values.length)
            .boxed()
            .sorted(Comparator.comparingInt(i -> -values[i]))
            .mapToInt(i -> i)
            .toArray();
    HostTensor x = HostTensor.vector(values).cast(DTYPES.get(random.nextInt(DTYPES.size())));
    HostTensor[] top = Ops.run("TopKV2", Attributes.NONE, x, HostTensor.scalar(k));
    assertThat(top[1].toInts()).isEqualTo(Arrays.copyOf(order, k));
    assertThat(top[0].toInts()).isEqualTo(Arrays.stream(order, 0, k).map(i -> values[i]).toArray());
    assertThat(Ops.one("NthElement", x, HostTensor.scalar(values.length - k)).asInt())
        .isEqualTo(values[order[k - 1]]);
  }

  @Property(tries = 150, seed = "1")
  void boundsCountTheSmallerElements(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    // Distances between such keys overflow.
    long scale = random.nextBoolean() ? 1 : Long.MAX_VALUE / 50;
    long[] sorted =
        random.longs(random.nextInt(300), -50, 50).map(x -> x * scale).sorted().toArray();
    long[] values = random.longs(random.nextInt(1, 30), -50, 51).map(x -> x * scale).toArray();
    DType dtype = scale == 1 ? DTYPES.get(random.nextInt(DTYPES.size())) : DType.INT64;
    HostTensor row = HostTensor.vector(sorted).cast(dtype).reshape(Shape.of(1, sorted.length));
    HostTensor sought = HostTensor.vector(values).cast(dtype).reshape(Shape.of(1, values.length));
    assertThat(Ops.one("LowerBound", row, sought).toLongs())
        .isEqualTo(
            Arrays.stream(values)
                .map(v -> Arrays.stream(sorted).filter(x -> x < v).count())
                .toArray());
    assertThat(Ops.one("UpperBound", row, sought).toLongs())
        .isEqualTo(
            Arrays.stream(values)
                .map(v -> Arrays.stream(sorted).filter(x -> x <= v).count())
                .toArray());
  }
}
