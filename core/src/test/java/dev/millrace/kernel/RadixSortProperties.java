package dev.millrace.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RadixSortProperties {
  @Property(tries = 300, seed = "1")
  void ordersAsAStableComparisonSortDoes(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    int count = random.nextInt(random.nextBoolean() ? 100 : 3000);
    int right = random.nextBoolean() ? 0 : random.nextInt(64);
    int left = random.nextInt(right + 1);
    long[] keys = random.longs(count).map(key -> key >> right << left).toArray();
    int[] expected =
        IntStream.range(0, count)
            .boxed()
            .sorted(Comparator.comparingLong(i -> keys[i]))
            .mapToInt(i -> i)
            .toArray();
    assertThat(RadixSort.order(keys)).isEqualTo(expected);
  }
}
