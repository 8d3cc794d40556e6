package dev.millrace.accelerator.plugin;

import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static dev.millrace.types.StatusCode.ALREADY_EXISTS;
import static dev.millrace.types.StatusCode.DATA_LOSS;
import static dev.millrace.types.StatusCode.FAILED_PRECONDITION;
import static dev.millrace.types.StatusCode.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.spi.Accelerators;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoadingTest {
  private static void assertNothingIsRegistered() {
    assertThat(Plugin.loaded()).isEmpty();
    assertThat(KernelRegistry.ops("PROBE")).isEmpty();
    try (Context context = Context.builder().build()) {
      assertThat(context.devices()).hasSize(1);
    }
  }

  @Test
  @DisplayName("DEV-29 the entry points are called in order, and a library may have none")
  void entryPoints() throws IOException {
    try (Probe probe = Probe.device("")) {
      Plugin plugin = probe.load();
      assertThat(probe.log())
          .containsSubsequence(
              "SE_InitPlugin",
              "create_device_table",
              "create_executor",
              "TF_InitKernel",
              "TF_InitGraph",
              "TF_InitProfiler");
      assertThat(plugin.deviceType()).contains("PROBE");
      assertThat(plugin.ops()).contains("AddN", "Neg", "Shape");
      assertThat(Plugin.loaded()).containsExactly(plugin);
    }
    try (Plugin empty = Plugin.load(CCompiler.libraryOf("int unrelated;"))) {
      assertThat(empty.deviceType()).isEmpty();
    }
  }

  @Test
  @DisplayName("DEV-29 a file that cannot be opened gives NOT_FOUND")
  void badFiles() throws IOException {
    byte[] library = Files.readAllBytes(CCompiler.libraryOf("int unrelated = 1;"));
    Path file = CCompiler.scratch("bad.so");
    assertFails(NOT_FOUND, file.toString(), () -> Plugin.load(file));
    assertFails(NOT_FOUND, "no such file", () -> Plugin.load(file.getParent()));
    for (int length : List.of(0, 3, 40, 1000, 5000)) {
      Files.write(file, Arrays.copyOf(library, length));
      assertFails(NOT_FOUND, length < 6 ? "not a shared" : "cut short", () -> Plugin.load(file));
    }
  }

  @Test
  @DisplayName("DEV-30 a repeat does not initialize again, and a clash of names is refused")
  void repeats() throws IOException {
    try (Probe probe = Probe.device("");
        Probe sameName = Probe.device("type=OTHER");
        Probe sameType = Probe.device("name=OTHER")) {
      Plugin plugin = probe.load();
      Path link = Files.createSymbolicLink(CCompiler.scratch("link.so"), probe.file);
      assertThat(Plugin.load(link)).isSameAs(probe.load()).isSameAs(plugin);
      assertFails(ALREADY_EXISTS, "PROBE_PLATFORM", sameName::load);
      assertFails(ALREADY_EXISTS, "PROBE_PLATFORM", sameName::load);
      assertFails(ALREADY_EXISTS, "type PROBE", sameType::load);
      assertThat(Plugin.loaded()).containsExactly(plugin);

      plugin.close();
      assertFails(FAILED_PRECONDITION, "shut down", probe::load);
      assertThat(probe.count("SE_InitPlugin")).isOne();
      assertThat(sameName.count("SE_InitPlugin")).isOne();
    }
  }

  @Test
  @DisplayName("DEV-31 structures arrive blank, and fields beyond the reported size are absent")
  void structures() {
    // The probe itself checks each structure that it gets. The flag and the vendor are cut off.
    try (Probe probe = Probe.device("unified platform.size=32 device.size=40")) {
      probe.load();
      assertThat(probe.log()).contains("version 0.0.1");
      assertThat(Accelerators.list())
          .filteredOn(device -> device.name().equals("PROBE:0"))
          .singleElement()
          .satisfies(device -> assertThat(device.description()).isEqualTo("Probe"));
    }
    try (Probe probe = Probe.device("executor.size=287")) {
      assertFails(FAILED_PRECONDITION, "host_callback", probe::load);
    }
  }

  @ParameterizedTest
  @DisplayName("DEV-32 a faulty plugin is refused by the name of the field")
  @CsvSource({
    "registration.size=0, SE_PlatformRegistrationParams.struct_size",
    "platform.size=0, SP_Platform.struct_size",
    "platform_table.size=0, SP_PlatformFns.struct_size",
    "device_table.size=0, SP_DeviceFns.struct_size",
    "executor.size=0, SP_StreamExecutor.struct_size",
    "device.size=0, SP_Device.struct_size",
    "registration.omit=48, destroy_platform",
    "registration.omit=56, destroy_platform_fns",
    "platform.omit=16, SP_Platform.name",
    "platform.omit=24, SP_Platform.type",
    "name=Probe, SP_Platform.name",
    "type=_PROBE, SP_Platform.type",
    "type=PROBE:0, SP_Platform.type",
    "platform_table.omit=16, get_device_count",
    "platform_table.omit=64, destroy_stream_executor",
    "executor.omit=16, allocate",
    "executor.omit=184, memcpy_dtoh",
    "executor.omit=248, synchronize_all_activity",
    "unified, unified_memory_allocate",
    "devices=-1, get_device_count"
  })
  void faults(String options, String field) {
    try (Probe probe = Probe.device(options)) {
      assertFails(FAILED_PRECONDITION, field, probe::load);
      assertNothingIsRegistered();
    }
  }

  @ParameterizedTest
  @DisplayName("DEV-32 an error that the plugin sets is passed on")
  @ValueSource(
      strings = {
        "SE_InitPlugin",
        "create_device_table",
        "create_executor",
        "TF_InitGraph",
        "TF_InitProfiler",
        "count_devices",
        "create_device"
      })
  void ownErrors(String function) {
    try (Probe probe = Probe.device(function)) {
      assertFails(DATA_LOSS, "as asked", probe::load);
      assertNothingIsRegistered();
      assertThat(probe.count("destroy_platform")).isEqualTo(function.startsWith("SE_") ? 0 : 1);
    }
  }

  @ParameterizedTest
  @DisplayName("DEV-39 a symbol that Millrace lacks is named, even if the import is weak or lazy")
  @CsvSource({
    "'', TF_NewGraph, TFE_NewOp, 'TFE_NewOp, TF_NewGraph'",
    "__attribute__((weak)), TF_NewGraph, TF_Version, 'imports TF_NewGraph, which'",
    "'', acme_helper, TF_Version, acme_helper"
  })
  void missingSymbols(String mark, String first, String second, String named) throws IOException {
    String source =
        "%s void %s(void), %s(void); void later(void) { %2$s(); %3$s(); }"
            .formatted(mark, first, second);
    Path library = CCompiler.libraryOf(source, "-Wl,-z,lazy");
    assertFails(NOT_FOUND, named, () -> Plugin.load(library));
    assertNothingIsRegistered();
  }

  @Test
  @DisplayName("DEV-39 a plugin may have been linked against TensorFlow's library")
  void linkedAgainstTensorFlow() throws IOException {
    Path versions = Files.writeString(CCompiler.scratch("versions"), "tensorflow { global: *; };");
    Path framework =
        CCompiler.libraryOf(
            "void TF_SetStatus(void) {}",
            "-Wl,-soname,libtensorflow_framework.so.2,--version-script=" + versions);
    Path library =
        CCompiler.libraryOf(
            """
            void TF_SetStatus(void *, int, const char *);
            void SE_InitPlugin(void *params, void *status) { TF_SetStatus(status, 15, "linked"); }
            """,
            framework.toString());
    assertFails(DATA_LOSS, "SE_InitPlugin: linked", () -> Plugin.load(library));
  }

  @Test
  @DisplayName("DEV-40 elsewhere, and in a build without C, only loading plugins is refused")
  void otherPlatforms() {
    assertThat(HostLibrary.obstacle("Windows 11", "linux-amd64/").orElseThrow())
        .contains("only on Linux", "Windows 11");
    assertThat(HostLibrary.obstacle("Linux", "linux-other/").orElseThrow())
        .contains("linux-other/libmillrace_host.so", "C compiler");
    assertNothingIsRegistered();
  }
}
