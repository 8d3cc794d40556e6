package dev.millrace;

import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class QueueTest {
  private static final List<DType> INTS = List.of(DType.INT32);
  private static final List<Shape> SCALARS = List.of(Shape.scalar());

  @AutoClose private final Context context = Context.builder().build();

  private Tensor fifo(int capacity) {
    return context.run(() -> Raw.fifoQueueV2(INTS, o -> o.shapes(SCALARS).capacity(capacity)));
  }

  private static boolean put(Tensor queue, int... values) {
    Raw.queueEnqueueManyV2(queue, List.of(tensor(values)));
    return true;
  }

  private static Tensor take(Tensor queue, int count) {
    return Raw.queueDequeueManyV2(queue, tensor(count), INTS).getFirst();
  }

  @Test
  void batchesLargerThanTheQueueStayTogetherAndInOrder() throws Throwable {
    Tensor queue = fifo(2);
    Future<Boolean> first = Gate.blocked(() -> put(queue, 1, 2, 3, 4, 5));
    Future<Boolean> second = Gate.blocked(() -> put(queue, 6, 7, 8));
    Raw.queueCloseV2(queue);
    assertThat(take(queue, 8).toIntArray()).containsExactly(1, 2, 3, 4, 5, 6, 7, 8);
    assertThat(Gate.result(first) && Gate.result(second)).isTrue();
  }

  @Test
  void aClosedQueueGivesUpItsRest() {
    Tensor queue = fifo(-1);
    put(queue, 1, 2);
    Future<Tensor> tooMany = Gate.blocked(() -> take(queue, 3));
    Raw.queueCloseV2(queue);
    assertFails(StatusCode.OUT_OF_RANGE, () -> Gate.result(tooMany));
    assertFails(CANCELLED, () -> put(queue, 3));
    assertThat(Raw.queueIsClosedV2(queue).toBoolean()).isTrue();
    assertThat(Raw.queueSizeV2(queue).toInt()).isEqualTo(2);
    assertThat(Raw.queueDequeueUpToV2(queue, tensor(3), INTS).getFirst().toIntArray())
        .containsExactly(1, 2);
  }

  @Test
  void closingCanCancelThoseWhoWaitToAdd() {
    Tensor queue = fifo(1);
    Future<Boolean> waiting = Gate.blocked(() -> put(queue, 1, 2));
    Raw.queueCloseV2(queue, o -> o.cancelPendingEnqueues(true));
    assertFails(CANCELLED, () -> Gate.result(waiting));
  }

  @Test
  void refusesElementsThatDoNotFit() {
    Tensor queue = fifo(1);
    assertFails(INVALID_ARGUMENT, () -> Raw.queueEnqueueV2(queue, List.of(tensor(1f))));
    assertFails(INVALID_ARGUMENT, () -> Raw.queueEnqueueV2(queue, List.of(tensor(1, 2))));
    assertFails(INVALID_ARGUMENT, () -> Raw.queueEnqueueManyV2(queue, List.of(tensor(1))));
    assertFails(INVALID_ARGUMENT, () -> take(queue, -1));
  }

  @Test
  void padsBatches() {
    Tensor queue =
        context.run(() -> Raw.paddingFIFOQueueV2(INTS, o -> o.shapes(List.of(Shape.of(-1, -1)))));
    Raw.queueEnqueueV2(queue, List.of(tensor(new int[][] {{1}, {2}})));
    Raw.queueEnqueueV2(queue, List.of(tensor(new int[][] {{3, 4}})));
    assertThat(take(queue, 2).toArray(int[][][].class))
        .isDeepEqualTo(new int[][][] {{{1, 0}, {2, 0}}, {{3, 4}, {0, 0}}});
  }

  @Test
  void shufflesAsTensorFlowDoesAndKeepsAReserve() throws Throwable {
    Tensor queue =
        context.run(() ->
            Raw.randomShuffleQueueV2(
                INTS, o -> o.shapes(SCALARS).minAfterDequeue(2).seed(1).seed2(2)));
    put(queue, 0, 1, 2, 3, 4, 5);
    Future<Tensor> all = Gate.blocked(() -> take(queue, 6));
    assertThat(Raw.queueSizeV2(queue).toInt()).isEqualTo(2);
    Raw.queueCloseV2(queue);
    assertThat(Gate.result(all).toIntArray()).containsExactly(5, 0, 2, 3, 1, 4);
  }
}
