package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class TaskConfigTest {
  private static final String CONFIG =
      """
      {"cluster": {"ps": ["a:1"], "worker": {"3": "b:2"}}, "task": {"type": "worker", "index": 3}}\
      """;

  @Test
  void optionsGoBeforeTheEnvironment() {
    assertThat(TaskConfig.of(null, null, null, CONFIG))
        .isEqualTo(new TaskConfig("worker", 3, "b:2"));
    assertThat(TaskConfig.of(null, "ps", 0, CONFIG)).isEqualTo(new TaskConfig("ps", 0, "a:1"));
  }

  @Test
  void clu01_mistakesAreNamed() {
    assertThatThrownBy(() -> TaskConfig.of(null, "ps", 1, CONFIG))
        .hasMessageContaining("task 1 of job 'ps'");
    assertThatThrownBy(() -> TaskConfig.of("{", "ps", 0, null))
        .hasMessageContaining("--cluster is not valid JSON");
    assertThatThrownBy(() -> TaskConfig.of(null, null, null, null))
        .hasMessageContaining("TF_CONFIG");
  }
}
