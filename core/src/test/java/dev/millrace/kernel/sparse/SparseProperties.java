package dev.millrace.kernel.sparse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SparseProperties {
  @Property(tries = 100, seed = "1")
  void reorderingIsAStableSortOfCoordinates(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int count = random.nextInt(400);
    int rank = random.nextInt(1, 4);
    long side = 1L << random.nextInt(1, 20);
    long[] cells = random.longs((long) count * rank, 0, side).toArray();
    long[] dims = new long[rank];
    Arrays.fill(dims, side);
    Comparator<Integer> byCoordinates =
        (a, b) -> Arrays.compare(cells, a * rank, (a + 1) * rank, cells, b * rank, (b + 1) * rank);
    HostTensor[] sorted =
        Ops.run(
            "SparseReorder",
            Attributes.NONE,
            HostTensor.vector(cells).reshape(Shape.of(count, rank)),
            HostTensor.vector(IntStream.range(0, count).toArray()),
            HostTensor.vector(dims));
    assertThat(sorted[1].toInts())
        .isEqualTo(
            IntStream.range(0, count).boxed().sorted(byCoordinates).mapToInt(i -> i).toArray());
  }

  @Property(tries = 100, seed = "1")
  void aDifferenceOfSetsMatchesAFilter(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int[] a = random.ints(random.nextInt(1, 200), -90, 90).toArray();
    int[] b = random.ints(random.nextInt(1, 200), -90, 90).toArray();
    HostTensor[] result =
        Ops.run(
            "DenseToDenseSetOperation",
            Attributes.of("set_operation", "a-b"),
            HostTensor.vector(a).reshape(Shape.of(1, a.length)),
            HostTensor.vector(b).reshape(Shape.of(1, b.length)));
    IntStream onlyInA = Arrays.stream(a).filter(x -> Arrays.stream(b).noneMatch(y -> x == y));
    assertThat(result[1].toInts()).isEqualTo(onlyInA.distinct().sorted().toArray());
  }

  @Property(tries = 100, seed = "1")
  void gatheringRaggedRowsTakesAllTheirLevels(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    long[] outer = splits(random, random.nextInt(1, 9));
    long[] inner = splits(random, (int) outer[outer.length - 1]);
    int[] picks = random.ints(random.nextInt(12), 0, outer.length - 1).toArray();
    int[] rows = Arrays.stream(picks).flatMap(row -> within(outer, row)).toArray();
    HostTensor[] result =
        Ops.run(
            "RaggedGather",
            Attributes.of(
                Map.of(
                    "PARAMS_RAGGED_RANK",
                    2,
                    "OUTPUT_RAGGED_RANK",
                    2,
                    "Tvalues",
                    DType.INT32,
                    "Tindices",
                    DType.INT32)),
            HostTensor.vector(outer),
            HostTensor.vector(inner),
            HostTensor.vector(IntStream.range(0, (int) inner[inner.length - 1]).toArray()),
            HostTensor.vector(picks));
    assertThat(result[0].toLongs()).isEqualTo(splitsOf(outer, picks));
    assertThat(result[1].toLongs()).isEqualTo(splitsOf(inner, rows));
    assertThat(result[2].toInts())
        .isEqualTo(Arrays.stream(rows).flatMap(row -> within(inner, row)).toArray());
  }

  private static long[] splits(SplittableRandom random, int rows) {
    long[] splits = new long[rows + 1];
    Arrays.setAll(splits, i -> i == 0 ? 0 : splits[i - 1] + random.nextInt(4));
    return splits;
  }

  private static long[] splitsOf(long[] from, int[] rows) {
    long[] splits = new long[rows.length + 1];
    Arrays.setAll(splits, i -> i == 0 ? 0 : splits[i - 1] + within(from, rows[i - 1]).count());
    return splits;
  }

  private static IntStream within(long[] splits, int row) {
    return IntStream.range((int) splits[row], (int) splits[row + 1]);
  }
}
