package dev.millrace.simd;

import java.util.Arrays;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

class WorkersTest {
  private static final long DEAR = 1_000_000;

  @Test
  void everyItemRunsOnceWhenManyCallersShareTheHelpers() {
    var workers = new Workers(3);
    IntStream.range(0, 400)
        .parallel()
        .forEach(count -> {
          int[] visits = new int[count];
          workers.forRanges(
              count, DEAR, (from, to) -> IntStream.range(from, to).forEach(i -> visits[i]++));
          Assertions.assertTrue(Arrays.stream(visits).allMatch(n -> n == 1));
        });
  }

  @Test
  void aHelperTakesPartAndItsFailureReachesTheCaller() {
    var both = new Phaser(2);
    Thread caller = Thread.currentThread();
    Assertions.assertThrows(
        IllegalStateException.class,
        () ->
            new Workers(2)
                .forRanges(
                    2,
                    DEAR,
                    (_, _) -> {
                      both.arriveAndAwaitAdvance();
                      if (!Thread.currentThread().equals(caller)) {
                        throw new IllegalStateException();
                      }
                    }));
  }

  @Test
  void loopsMayNest() {
    var workers = new Workers(2);
    var total = new AtomicInteger();
    workers.forRanges(
        8,
        DEAR,
        (from, to) ->
            workers.forRanges(
                10, DEAR, (start, end) -> total.addAndGet((to - from) * (end - start))));
    Assertions.assertEquals(80, total.get());
  }
}
