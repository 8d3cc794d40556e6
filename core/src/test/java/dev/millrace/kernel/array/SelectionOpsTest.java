package dev.millrace.kernel.array;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.testing.Ops;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Comparator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SelectionOpsTest {
  @Test
  void topKAgreesWithAStableSort() {
    int[] values = new SplittableRandom(3).ints(4 * 30_000, -500, 500).toArray();
    HostTensor input = HostTensor.vector(values).reshape(Shape.of(4, 30_000)).cast(DType.FLOAT32);
    int[] indices =
        Ops.withThreads(3)
            .call("TopKV2", Attributes.NONE, input, HostTensor.scalar(100))[1]
            .toInts();
    for (int row = 0; row < 4; row++) {
      int start = row * 30_000;
      int[] expected =
          IntStream.range(0, 30_000)
              .boxed()
              .sorted(Comparator.comparingInt(i -> -values[start + i]))
              .limit(100)
              .mapToInt(i -> i)
              .toArray();
      assertThat(Arrays.copyOfRange(indices, row * 100, row * 100 + 100)).isEqualTo(expected);
    }
  }

  @Test
  void unsignedValuesSortAsUnsigned() {
    HostTensor input = HostTensor.ofLongs(DType.UINT64, Shape.of(3), 5, -1, 7);
    assertThat(Ops.one("TopKV2", input, HostTensor.scalar(2)).toLongs()).containsExactly(-1, 7);
  }

  @Test
  void uniqueKeepsFirstAppearances() {
    long[] values =
        new SplittableRandom(4).longs(50_000, 0, 9_000).map(value -> value << 32).toArray();
    HostTensor[] result = Ops.run("UniqueWithCounts", Attributes.NONE, HostTensor.vector(values));
    long[] distinct = result[0].toLongs();
    assertThat(distinct).isEqualTo(Arrays.stream(values).distinct().toArray());
    assertThat(Arrays.stream(result[1].toInts()).mapToLong(i -> distinct[i]).toArray())
        .isEqualTo(values);
    assertThat(Arrays.stream(result[2].toInts()).sum()).isEqualTo(values.length);
  }

  @Test
  void zerosAreEqualAndNansAreNot() {
    HostTensor input = HostTensor.vector(Float.NaN, Float.NaN, 0f, -0f);
    assertThat(Ops.run("Unique", Attributes.NONE, input)[1].toInts()).containsExactly(0, 1, 2, 2);
  }

  @Test
  void badIndicesAreRefusedUnlessThePolicyForgivesThem() {
    HostTensor params = HostTensor.vector(1f, 2f);
    HostTensor indices = HostTensor.ofLongs(DType.INT64, Shape.of(2, 1), 1, 1L << 32);
    assertThatThrownBy(() -> Ops.one("GatherNd", params, indices))
        .hasMessageContaining("[4294967296]");
    assertThatThrownBy(() -> Ops.one("Gather", params, indices))
        .hasMessageContaining("not in [0, 2)");
    Attributes ignore = Attributes.of("bad_indices_policy", "IGNORE");
    assertThat(Ops.one("GatherNd", ignore, params, indices).toFloats()).containsExactly(2, 0);
    assertThat(Ops.one("TensorScatterAdd", ignore, params, indices, params).toFloats())
        .containsExactly(1, 3);
  }

  @Test
  void aTensorScatterChecksShapesEvenWithoutUpdates() {
    HostTensor indices = HostTensor.zeros(DType.INT32, Shape.of(0, 1));
    assertThatThrownBy(
            () -> Ops.one("TensorScatterAdd", Ops.random(1, 2, 3), indices, Ops.random(2, 0, 5)))
        .hasMessageContaining("Updates have shape [0, 5]");
  }

  @Test
  void reshapeFindsTheOpenDimensionBesideAZero() {
    HostTensor empty = HostTensor.zeros(DType.STRING, Shape.of(0, 6));
    assertThat(Ops.one("Reshape", empty, HostTensor.vector(0, -1, 2)).shape())
        .isEqualTo(Shape.of(0, 3, 2));
    assertThatThrownBy(() -> Ops.one("Reshape", Ops.random(1, 7), HostTensor.vector(2, -1)))
        .hasMessageContaining("Cannot reshape [7]");
  }
}
