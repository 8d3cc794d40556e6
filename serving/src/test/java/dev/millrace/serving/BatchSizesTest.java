package dev.millrace.serving;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import org.junit.jupiter.api.Test;

class BatchSizesTest {
  private static final int ROW_BYTES = 600;

  private BatchSizes sizes = new BatchSizes(1L << 30);

  /** Simulates a queue that is never empty, and returns the rows that most batches had. */
  private int usualRows(IntToDoubleFunction millis) {
    Map<Integer, Integer> counts = new HashMap<>();
    for (int i = 0; i < 3000; i++) {
      int rows = Integer.highestOneBit(Math.clamp(sizes.limit() / ROW_BYTES, 1, 256));
      sizes.record((long) rows * ROW_BYTES, (long) (1e6 * millis.applyAsDouble(rows)));
      counts.merge(rows, 1, Integer::sum);
    }
    return counts.entrySet().stream().max(Map.Entry.comparingByValue()).orElseThrow().getKey();
  }

  private void idle(double millis) {
    for (int i = 0; i < 10; i++) {
      sizes.record(ROW_BYTES, (long) (1e6 * millis));
    }
  }

  @Test
  void aQuickModelGetsTheLargestBatchThatTakesTenMilliseconds() {
    assertThat(usualRows(rows -> 0.5 + 0.05 * rows)).isEqualTo(128);
  }

  @Test
  void aModelThatGainsNothingIsNotBatched() {
    idle(2);
    assertThat(usualRows(rows -> 3 * Math.pow(rows, 1.1))).isEqualTo(1);
  }

  @Test
  void norIsAQuickOne() {
    assertThat(usualRows(rows -> 0.5 * Math.pow(rows, 1.1))).isEqualTo(1);
  }

  @Test
  void norASlowOneThatGainsLittle() {
    assertThat(usualRows(rows -> 5 + 25 * rows)).isEqualTo(1);
  }

  @Test
  void aSlowModelThatMostlyReadsItsWeightsIsBatchedThoughItWasQuickerWhenIdle() {
    idle(4);
    assertThat(usualRows(rows -> 30 + rows)).isBetween(16, 64);
  }

  @Test
  void aSmallHeapGetsNoLongBatch() {
    sizes = new BatchSizes(256 << 20);
    assertThat(usualRows(rows -> 30 + rows)).isEqualTo(1);
    assertThat(sizes.limit()).isLessThan(2 * ROW_BYTES);
  }

  @Test
  void sizesThatWereSlowAtFirstAreTriedAgain() {
    assertThat(usualRows(rows -> rows == 1 ? 0.2 : 0.4 * rows)).isEqualTo(1);
    assertThat(usualRows(rows -> 0.2 + 0.01 * rows)).isGreaterThanOrEqualTo(32);
  }

  @Test
  void compilingAndPausesHardlyCountTowardsTheCostOfACall() {
    var cost = new CallCost();
    cost.record(1, 1_000_000_000);
    assertThat(cost.nanos()).isZero();
    cost.record(1, 1000);
    cost.record(4, 4000);
    cost.record(1, 1_000_000_000);
    assertThat(cost.nanos()).isBetween(1000.0, 1300.0);
  }
}
