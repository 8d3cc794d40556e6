package dev.millrace.accelerator.lowering;

import static dev.millrace.Tf.conv2d;
import static dev.millrace.Tf.function;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.Padding;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.proto.ConfigProto;
import dev.millrace.spi.Accelerators;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a device meets inside a service: many callers, several shapes, and a limit on memory. */
class ServiceLifeTest {
  private static final Device DEVICE = Device.of(TestDevice.TYPE + ":0");

  private final Rng rng = Rng.seeded(1);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachCallerGetsItsOwnResultWhileWorkIsCapturedAndReplayed(boolean virtual) throws Exception {
    Tensor filter = rng.normal(3, 3, 8, 8).mul(0.2);
    Tensor weights = rng.normal(8, 8).mul(0.4);
    var model =
        function((Tensor x) -> {
          for (int layer = 0; layer < 3; layer++) {
            x = conv2d(x, filter, 1, Padding.SAME).tanh().matmul(weights).softmax().add(x);
          }
          return x.reduceMean(1, 2);
        });
    List<Tensor> inputs = new ArrayList<>();
    for (int i = 0; i < 24; i++) {
      inputs.add(rng.normal(1 + i % 6, 9, 9, 8));
    }
    List<float[]> expected = inputs.stream().map(x -> model.call(x).toFloatArray()).toList();
    try (Context context = TestDevice.open();
        ExecutorService callers =
            virtual
                ? Executors.newVirtualThreadPerTaskExecutor()
                : Executors.newFixedThreadPool(8)) {
      List<Future<float[]>> results = new ArrayList<>();
      for (int i = 0; i < 20 * inputs.size(); i++) {
        Tensor x = inputs.get(i % inputs.size());
        results.add(callers.submit(() -> context.run(() -> model.call(x).toFloatArray())));
      }
      for (int i = 0; i < results.size(); i++) {
        assertThat(results.get(i).get())
            .containsExactly(expected.get(i % inputs.size()), within(1e-4f));
      }
    }
  }

  @Test
  void largeTensorsGoThereAndBackWhole() {
    try (Context context = TestDevice.open()) {
      for (int size : new int[] {1 << 18, (3 << 18) + 5, (41 << 18) + 1}) {
        Tensor x = rng.normal(size);
        assertThat(context.run(x::neg).toFloatArray()).isEqualTo(x.neg().toFloatArray());
      }
    }
  }

  @Test
  void memoryGrowsAsItIsNeededAndStopsAtItsFraction() {
    TestDevice.open().close();
    long capacity = Accelerators.memory(DEVICE).limit();
    long limit = 256 << 20;
    var config = ConfigProto.newBuilder();
    config
        .getGpuOptionsBuilder()
        .setAllowGrowth(true)
        .setPerProcessGpuMemoryFraction((double) limit / capacity);
    Tensor column = rng.normal(1024, 1);
    try (Context context =
        Context.builder().device(DEVICE).config(config.build().toByteArray()).build()) {
      assertThat(Accelerators.memory(DEVICE).limit()).isCloseTo(limit, within(1L));
      Tensor wide = rng.normal(1 << 17);
      assertThatThrownBy(() -> context.run(() -> column.add(wide)))
          .isInstanceOfSatisfying(
              MillraceException.class,
              e -> assertThat(e.code()).isEqualTo(StatusCode.RESOURCE_EXHAUSTED));
      TestDevice.agrees(context, "AddV2", () -> column.add(column.transpose()));
      assertThat(Accelerators.memory(DEVICE).reserved()).isLessThanOrEqualTo(limit);
    } finally {
      Accelerators.limitMemory(DEVICE, capacity);
    }
  }
}
