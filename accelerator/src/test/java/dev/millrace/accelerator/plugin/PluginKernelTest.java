package dev.millrace.accelerator.plugin;

import static dev.millrace.Tf.tensor;
import static dev.millrace.accelerator.plugin.Failures.assertFails;
import static dev.millrace.accelerator.plugin.PluginDeviceTest.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Op;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PluginKernelTest {
  @Test
  void tensorsStayOnTheDeviceFromKernelToKernel() {
    with(
        "",
        probe -> {
          // Square runs on a thread of the plugin's, and Reshape reads its shape on the host.
          Tensor y = tensor(1f, 2f, 3f, 4f).neg().square();
          assertThat(Raw.reshape(y, tensor(2, 2)).toArray(float[][].class))
              .isEqualTo(new float[][] {{1, 4}, {9, 16}});
          assertThat(probe.log()).containsSubsequence("Neg", "Square", "Reshape");
          assertThat(probe.count("to_device")).isOne();
          assertThat(probe.count("to_host")).isOne();
        });
  }

  @Test
  void anOutputMayBeABitcastOrThePluginsOwnMemory() {
    with(
        "",
        probe -> {
          assertThat(Raw.bitcast(tensor(1f), DType.INT32).toInt()).isEqualTo(0x3f800000);
          assertThat(Raw.shape(Tf.zeros(2, 3, 5)).toIntArray()).containsExactly(2, 3, 5);
          assertThat(Raw.shape(tensor(1, 2)).toIntArray()).containsExactly(2);
          probe.load().close();
          assertThat(probe.log())
              .containsOnlyOnce("Bitcast", "release 12")
              .doesNotContain("release 4");
        });
  }

  @Test
  void aTemporaryLastsAsLongAsTheKernelKeepsIt() {
    with(
        "pooling",
        probe -> {
          for (int i = 0; i < 3; i++) {
            assertThat(Raw.addN(List.of(tensor(10f), tensor(20f + i))).toFloat()).isEqualTo(30 + i);
          }
          probe.load().close();
          assertThat(probe.log())
              .containsSubsequence("AddN run 1", "AddN run 2", "AddN run 3", "destroy_kernel");
        });
  }

  @Test
  void aKernelReadsAttributesAndMayRefuseThem() {
    with(
        "",
        probe -> {
          Op pool =
              Op.of("MaxPool")
                  .input(Tf.zeros(1, 4, 4, 1))
                  .attr("ksize", List.of(1, 2, 3, 1))
                  .attr("strides", List.of(1, 1, 1, 1))
                  .attr("padding", "VALID");
          assertFails(StatusCode.NOT_FOUND, "colour", pool::execute);
          assertThat(probe.log())
              .contains(
                  "ksize 4: 1 2 3 -1", "padding -1 5: VAL", "T 1, has 1 0", "another kind: 3");
        });
  }

  @Test
  void aKernelLearnsAboutItsNodeAndItsDevice() {
    with(
        "",
        probe -> {
          Op abs =
              Op.of("Abs")
                  .input(tensor(-3f))
                  .attr("_words", List.of("ab", "cde"))
                  .attr("_shape", Shape.of(-1, 7))
                  .attr("_tensor", tensor(1f, 2.5f));
          assertThat(abs.execute().getFirst().toFloat()).isEqualTo(3);
          assertThat(probe.log())
              .containsSubsequence(
                  "words 2 5, too little room: 3",
                  "second word cde",
                  "shape -1 7",
                  "node Abs",
                  "tensor 2.5",
                  "payload key=new",
                  "status 5 here;",
                  "Abs on /job:localhost/replica:0/task:0/device:PROBE:0",
                  "forwarded -1");
        });
  }

  @Test
  void javaHasEveryFunctionThatCForwards() throws IOException {
    String source =
        Files.readString(Path.of("src/main/c/kernels.c"))
            + Files.readString(Path.of("src/main/c/ops.c"));
    List<String> forwarded =
        Pattern.compile("(?m)^\\w+ (TF_\\w+)\\([^{]*\\{[^}]*FORWARD")
            .matcher(source)
            .results()
            .map(match -> match.group(1))
            .toList();
    assertThat(forwarded).hasSizeGreaterThan(50).isSubsetOf(new HostFunctions().names());
  }

  @ParameterizedTest
  @CsvSource({
    "Neg, DATA_LOSS, as asked",
    "no_output, INTERNAL, did not set output 0",
    "bad_input, OUT_OF_RANGE, no input 7",
    "bad_tensor, INVALID_ARGUMENT, TF_NumDims",
    "fatal, INTERNAL, 2 fuses blew",
    "variable, UNIMPLEMENTED, TF_AssignVariable"
  })
  void aKernelsMistakeFailsOnlyItsOp(String fault, StatusCode code, String text) {
    with(
        fault,
        probe -> {
          assertFails(code, text, () -> tensor(1f, 2f).neg());
          probe.set("");
          assertThat(tensor(1f, 2f).neg().toFloatArray()).containsExactly(-1, -2);
        });
  }
}
