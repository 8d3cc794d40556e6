package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.spi.Accelerators;
import org.junit.jupiter.api.Test;

class DeviceOptionTest {
  private static final String MODEL = "../examples/digits/model";
  private static final String INPUT = "--input=drawing=../examples/digits/three.txt";

  @Test
  void theOptionComesBeforeOrAfterTheCommand() {
    assertThat(Outcome.of("--device", "CPU:0", "run", MODEL, INPUT).out()).contains("digit");
    assertThat(Outcome.of("--device=CPU:0", "run", MODEL, INPUT).out()).contains("digit");
    assertThat(Outcome.of("run", MODEL, INPUT, "--device", "CPU:0").out()).contains("digit");
    assertThat(Outcome.of("--device", "CPU:0").code()).isEqualTo(2);
  }

  @Test
  void aDeviceThatDoesNotExistIsAnErrorThatListsThoseThatDo() {
    Outcome outcome = Outcome.of("--device", "OPENCL:99", "run", MODEL, INPUT);
    assertThat(outcome.code()).isOne();
    assertThat(outcome.err()).startsWith("There is no device 'OPENCL:99'. The devices are: CPU:0");
  }

  @Test
  void aProfileShowsTheShareOfEachDevice() {
    String problem = Accelerators.problems().get("OPENCL");
    assumeTrue(problem == null, problem);
    Outcome outcome =
        Outcome.of(
            "--device=OPENCL:0", "profile", MODEL, INPUT, "--warmup-seconds=0", "--seconds=0.01");
    assertThat(outcome.out())
        .containsPattern("arithmetic +device")
        .containsPattern("100.0% +OPENCL:0");
  }
}
