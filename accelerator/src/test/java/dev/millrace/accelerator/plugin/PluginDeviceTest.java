package dev.millrace.accelerator.plugin;

import static dev.millrace.Tf.tensor;
import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static dev.millrace.types.StatusCode.DATA_LOSS;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Device;
import dev.millrace.DeviceInfo;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.spi.Accelerators;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PluginDeviceTest {
  private static final Device PROBE = Device.of("PROBE:0");

  /** Runs a test in a context that has the probe's devices. */
  static void with(String options, Consumer<Probe> test) {
    try (Probe probe = Probe.device(options)) {
      probe.load();
      try (Context context = Context.builder().build()) {
        context.run(() -> test.accept(probe));
      }
    }
  }

  @Test
  @DisplayName("DEV-33 later contexts have a device for each ordinal, and prefer it to the CPU")
  void devices() {
    try (Probe probe = Probe.device("devices=2");
        Context before = Context.builder().build()) {
      probe.load();
      assertThat(before.devices()).hasSize(1);
      for (int i = 0; i < 2; i++) {
        try (Context context = Context.builder().build()) {
          assertThat(context.devices())
              .extracting(DeviceInfo::type)
              .containsExactly("PROBE", "PROBE", "CPU");
          Tensor y = context.run(() -> tensor(1f, 2f).neg());
          assertThat(y.device().name()).endsWith("PROBE:0");
          // It has no kernel for Exp, and none for Neg of doubles.
          assertThat(context.run(() -> y.exp().cast(DType.FLOAT64).neg()).toDoubleArray())
              .containsExactly(-(float) Math.exp(-1), -(float) Math.exp(-2));
        }
      }
      assertThat(probe.count("Neg")).isEqualTo(2);
      assertThat(probe.count("create_device")).isEqualTo(2);
    }
    with("devices=0", _ -> assertThat(tensor(1f).neg().device().name()).endsWith("CPU:0"));
  }

  @Test
  @DisplayName("DEV-34 a tensor comes back unchanged, and each block is freed once and intact")
  void copies() {
    with(
        "",
        probe -> {
          for (DType dtype : List.of(DType.FLOAT32, DType.INT64, DType.BOOL, DType.COMPLEX128)) {
            Tensor x = tensor(0, 1, -7).cast(dtype);
            assertThat(x.copyTo(PROBE).copyTo(Device.cpu(0)).contentEquals(x)).isTrue();
          }
          assertThat(tensor(new float[0]).copyTo(PROBE).toFloatArray()).isEmpty();
          assertThat(probe.count("to_device")).isEqualTo(4);
          assertThat(probe.count("to_host")).isEqualTo(4);
        });
  }

  @ParameterizedTest
  @DisplayName("DEV-35 a queued copy's buffer is the plugin's, and is read and freed after a wait")
  @CsvSource({"'', await_stream", "executor.omit=240, await_event"})
  void queuedCopies(String options, String wait) {
    with(
        options,
        probe -> {
          Tensor there = tensor(3f, 4f).copyTo(PROBE);
          assertThat(probe.log()).contains("to_device").doesNotContain("host_free");
          assertThat(there.toFloatArray()).containsExactly(3, 4);
          assertThat(probe.log()).containsSubsequence("to_host", wait, "host_free", "host_free");
          assertThat(probe.count("record_event"))
              .isEqualTo(probe.count("await_event"))
              .isEqualTo(probe.count("destroy_event"));
        });
  }

  @Test
  @DisplayName("DEV-35 buffers are freed even if no result is ever read")
  void unreadCopies() {
    with(
        "pooling",
        probe -> {
          Tensor large = Tf.zeros(1 << 21);
          for (int i = 0; i < 12; i++) {
            large.copyTo(PROBE).release();
          }
          assertThat(probe.count("host_free")).isPositive();
        });
  }

  @Test
  @DisplayName("DEV-36 a null allocation gives RESOURCE_EXHAUSTED, and the device stays usable")
  void noRoom() {
    with(
        "largest=1000",
        probe -> {
          assertFails(RESOURCE_EXHAUSTED, "PROBE:0", () -> Tf.zeros(1000).neg());
          probe.set("no_host_memory");
          assertFails(RESOURCE_EXHAUSTED, "host memory", () -> tensor(1f, 2f).neg());
          probe.set("");
          assertThat(tensor(1f, 2f).neg().toFloatArray()).containsExactly(-1, -2);
        });
  }

  @ParameterizedTest
  @DisplayName("DEV-36 a failed stream or event poisons the outputs that were waiting for it")
  @CsvSource({
    "'', await_stream, DATA_LOSS",
    "'', await_stream await_all, DATA_LOSS",
    "'', poll_stream, DATA_LOSS",
    "'', to_host, DATA_LOSS",
    "executor.omit=240, record_event, DATA_LOSS",
    "executor.omit=240, await_event, DATA_LOSS",
    "executor.omit=240, event_state=1, INTERNAL"
  })
  void failedWaits(String options, String fault, StatusCode code) {
    with(
        options,
        probe -> {
          Tensor y = tensor(1f, 2f).neg();
          probe.set(fault);
          assertFails(code, "", y::toFloatArray);
          probe.set("");
          assertFails(code, "", () -> y.neg().toFloatArray());
          assertThat(tensor(5f, 6f).neg().toFloatArray()).containsExactly(-5, -6);
        });
  }

  @Test
  @DisplayName("DEV-36 a stream that cannot be made gives the plugin's status")
  void noStream() {
    with("create_stream", _ -> assertFails(DATA_LOSS, "create_stream", () -> tensor(1f, 2f).neg()));
  }

  @ParameterizedTest
  @DisplayName("DEV-37 memory is taken as needed, and pooled only if the plugin wants that")
  @ValueSource(strings = {"", "pooling", "pooling growth"})
  void pooling(String options) {
    with(
        options,
        probe -> {
          assertThat(probe.count("allocate")).isZero();
          var chain = Tf.function((Tensor x) -> x.neg().square().neg());
          for (int i = 0; i < 10; i++) {
            assertThat(chain.call(tensor(1f, 2f)).toFloatArray()).containsExactly(-1, -4);
          }
          assertThat(probe.count("deallocate") == 0).isEqualTo(options.contains("pooling"));
          assertThat(Accelerators.memory(PROBE).peakReserved()).isLessThan(1 << 16);
        });
  }

  @Test
  @DisplayName("DEV-38 entries that are null are skipped")
  void nullEntries() {
    try (Probe probe = Probe.device("registration.omit=48")) {
      assertFails(FAILED_PRECONDITION, "destroy_platform", probe::load);
      assertThat(probe.log()).endsWith("version 0.0.1", "destroy_platform_table");
    }
  }

  @Test
  @DisplayName("DEV-38 shutting down goes from streams and memory to the platform")
  void shutdown() {
    with(
        "executor.omit=240 pooling",
        probe -> {
          Tensor y = tensor(1f, 2f).neg();
          probe.load().close();
          List<String> log = probe.log();
          assertThat(log).contains("deallocate", "host_free", "destroy_event", "destroy_stream");
          assertThat(log)
              .endsWith(
                  "destroy_device",
                  "destroy_device_table",
                  "destroy_executor",
                  "destroy_platform",
                  "destroy_platform_table");
          assertFails(FAILED_PRECONDITION, "shut down", y::toFloatArray);
          assertThat(probe.log()).isEqualTo(log);
        });
  }
}
