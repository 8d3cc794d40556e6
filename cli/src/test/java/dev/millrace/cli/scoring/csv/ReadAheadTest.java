package dev.millrace.cli.scoring.csv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ReadAheadTest {
  @Property(tries = 100)
  void keepsTheOrderAndFailsInItsTurn(
      @ForAll @IntRange(max = 5000) int count,
      @ForAll @IntRange(max = 18) int lengthBits,
      @ForAll boolean fails) {
    var read = new AtomicInteger();
    var failure = new IllegalStateException();
    var items =
        new ReadAhead<Integer>(
            () -> {
              if (fails && read.get() == count) {
                throw failure;
              }
              return read.get() < count ? Integer.valueOf(read.getAndIncrement()) : null;
            },
            _ -> 1L << lengthBits);
    for (int i = 0; i < count; i++) {
      assertThat(items.next()).isEqualTo(i);
      assertThat((long) (read.get() - i) << lengthBits).isLessThanOrEqualTo(1 << 19);
    }
    if (fails) {
      assertThatThrownBy(items::next).isSameAs(failure);
    } else {
      assertThat(items.next()).isNull();
    }
  }
}
