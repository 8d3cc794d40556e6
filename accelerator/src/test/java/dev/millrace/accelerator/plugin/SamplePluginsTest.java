package dev.millrace.accelerator.plugin;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Context;
import dev.millrace.Op;
import dev.millrace.Tensor;
import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** The samples, built with the real headers. {@code interop/check_plugins.py} goes further. */
@EnabledIfEnvironmentVariable(
    named = "TENSORFLOW_INCLUDE",
    matches = ".+",
    disabledReason = "Set TENSORFLOW_INCLUDE to the folder of TensorFlow's C headers.")
class SamplePluginsTest {
  private static Plugin load(String sample) {
    String headers = "-I" + System.getenv("TENSORFLOW_INCLUDE");
    return Plugin.load(CCompiler.library(headers, "../examples/plugins/" + sample + ".c"));
  }

  @Test
  void theDeviceRunsItsKernel() {
    try (Plugin _ = load("sample_device");
        Context context = Context.builder().build()) {
      Tensor y =
          context.run(() ->
              Op.of("LeakyRelu").input(tensor(-4f, 3f)).attr("alpha", 0.25f).execute().getFirst());
      assertThat(y.device().name()).endsWith("SAMPLE:0");
      assertThat(y.toFloatArray()).containsExactly(-1, 3);
    }
  }

  @Test
  void threadsShareTheDevice() throws Exception {
    try (Plugin _ = load("sample_device");
        Context context = Context.builder().build();
        var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<Float>> results = new ArrayList<>();
      for (int i = 0; i < 500; i++) {
        Tensor x = tensor(-4f * i);
        Op op = Op.of("LeakyRelu").input(x).attr("alpha", 0.25f);
        results.add(threads.submit(() -> context.run(op::execute).getFirst().toFloat()));
      }
      for (int i = 0; i < results.size(); i++) {
        assertThat(results.get(i).get()).isEqualTo(-1f * i);
      }
    }
  }

  @Test
  void theFilesystemStoresFiles(@TempDir Path folder) throws IOException {
    try (Plugin _ = load("sample_filesystem")) {
      Path root = Schemes.path("sample://" + folder);
      byte[] bytes = new byte[9 << 20];
      new Random(1).nextBytes(bytes);
      Files.createDirectories(root.resolve("a/b"));
      Files.write(root.resolve("a/b/one"), bytes);
      FileOps.copy(root.resolve("a/b/one"), root.resolve("a/two"), false);

      assertThat(Files.readAllBytes(root.resolve("a/two"))).isEqualTo(bytes);
      assertThat(Files.readAllBytes(folder.resolve("a/two"))[0]).isEqualTo((byte) ~bytes[0]);
      assertThat(FileOps.matching("sample://" + folder + "/*/t*"))
          .containsExactly("sample://" + folder + "/a/two");
      FileOps.deleteTree(root.resolve("a")).orThrow();
      assertThat(folder).isEmptyDirectory();
    }
  }
}
