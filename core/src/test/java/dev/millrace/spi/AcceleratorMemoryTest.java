package dev.millrace.spi;

import static dev.millrace.Tf.function;
import static dev.millrace.Tf.tensor;
import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class AcceleratorMemoryTest {
  private static final Device HEAP = Device.of("HEAP:0");
  private static final long BYTES = 4096;

  private final HeapAccelerator device = new HeapAccelerator("HEAP");
  private final Tensor x = Tf.ones(BYTES / Float.BYTES);
  private Accelerators.Registration registration;

  private void onDevice(Runnable body) {
    registration = Accelerators.register(device);
    try (Context context = Context.builder().build()) {
      context.run(body);
    }
  }

  @AfterEach
  void everythingIsFreed() {
    registration.close();
    assertThat(device.live).isEmpty();
    assertThat(List.of(device.openKernels, device.openStreams)).containsOnly(0);
  }

  @Test
  @DisplayName("DEV-34 a tensor of any dtype has the same bytes after a trip to the device")
  void copiesAreExact() {
    onDevice(() -> {
      for (DType dtype :
          List.of(DType.BOOL, DType.UINT8, DType.FLOAT16, DType.INT64, DType.COMPLEX128)) {
        for (int size : new int[] {0, 5}) {
          Tensor value = Tf.range(size).cast(dtype);
          Tensor there = value.copyTo(HEAP);
          assertThat(there.device()).matches(HEAP::matches);
          assertThat(there.copyTo(Device.cpu(0)).contentEquals(value)).isTrue();
        }
      }
      assertThat(tensor("text").copyTo(HEAP).toText()).isEqualTo("text");
    });
    assertThat(List.of(device.uploads, device.downloads)).containsExactly(5, 5);
  }

  @Test
  @DisplayName("DEV-37 memory is taken as it is needed, and pooled")
  void blocksAreReused() {
    onDevice(() -> {
      assertThat(Accelerators.memory(HEAP).reserved()).isZero();
      var chain = function((Tensor in) -> in.neg().relu().neg().reduceSum());
      for (int i = 0; i < 10; i++) {
        assertThat(chain.call(x).toFloat()).isZero();
      }
      assertThat(Accelerators.memory(HEAP))
          .isEqualTo(
              new MemoryStatistics(40, 0, 2 * BYTES, BYTES, 2 * BYTES, 2 * BYTES, device.capacity));
    });
    assertThat(device.allocations).isEqualTo(2);
  }

  @Test
  @DisplayName("DEV-37 without pooling, a block is freed once the work that uses it is done")
  void poolingIsOptional() {
    device.pools = false;
    onDevice(() -> {
      assertThat(function((Tensor in) -> in.neg().neg().reduceSum()).call(x).toFloat())
          .isEqualTo(1024);
      assertThat(device.live).isEmpty();
    });
  }

  @Test
  void unreachableTensorsAreCollectedBeforeMemoryRunsOut() {
    onDevice(() -> {
      Accelerators.limitMemory(HEAP, 8 * BYTES);
      Tensor sum = x;
      for (int i = 0; i < 12; i++) {
        sum = sum.add(x);
      }
      assertThat(sum.toFloatArray()).containsOnly(13);
      assertThat(Accelerators.memory(HEAP).peakReserved()).isEqualTo(8 * BYTES);
    });
  }

  @Test
  void idleBlocksMakeRoomForALargerOne() {
    device.capacity = 4 * BYTES;
    onDevice(() -> {
      var total = function((Tensor in) -> in.neg().reduceSum());
      assertThat(total.call(x).toFloat()).isEqualTo(-1024);
      assertThat(total.call(Tf.ones(2048)).toFloat()).isEqualTo(-2048);
    });
  }

  @Test
  @DisplayName("DEV-36 no room is RESOURCE_EXHAUSTED, and the device stays usable")
  void outOfMemory() {
    device.capacity = 3 * BYTES;
    onDevice(() -> {
      List<Tensor> held = new ArrayList<>(List.of(x.neg(), x.neg()));
      assertFails(RESOURCE_EXHAUSTED, x::neg).hasMessageContaining("HEAP:0", "4,096", "12,288");
      Accelerators.limitMemory(HEAP, 100 * BYTES);
      device.isFull = true;
      assertFails(RESOURCE_EXHAUSTED, x::neg);
      held.removeLast().release();
      assertThat(x.relu().toFloatArray()).containsOnly(1);
      assertThat(held.getFirst().toFloatArray()).containsOnly(-1);
    });
  }

  @Test
  @DisplayName("DEV-36 a failure of the stream poisons the results that it may have spoiled")
  void streamFailures() {
    onDevice(() -> {
      Tensor finished = tensor(5f).neg();
      assertThat(tensor(1f).neg().toFloat()).isEqualTo(-1);
      Tensor first = x.neg();
      Tensor second = x.relu();
      device.nextFailure = DATA_LOSS.error("The bus failed.");
      assertFails(DATA_LOSS, first::toFloatArray);
      assertFails(DATA_LOSS, first::toFloatArray);
      assertFails(DATA_LOSS, second::toFloatArray);
      assertFails(DATA_LOSS, second::neg);
      assertThat(finished.toFloat()).isEqualTo(-5);
      assertThat(x.neg().toFloatArray()).containsOnly(-1);
    });
  }

  @Test
  @DisplayName("DEV-38 after a shutdown, only the tensors that reached the heap can be read")
  void shutdown() {
    onDevice(() -> {
      Tensor resolved = x.neg().resolve();
      Tensor left = x.neg();
      registration.close();
      assertThat(resolved.toFloatArray()).containsOnly(-1);
      assertFails(FAILED_PRECONDITION, left::toFloatArray);
      assertFails(FAILED_PRECONDITION, x::neg);
      assertThat(Accelerators.list()).isEmpty();
    });
  }
}
