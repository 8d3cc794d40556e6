package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class OpsPageTest {
  @Test
  void theManualListsTheOpsThatThereAre() throws IOException {
    assertThat(Files.readAllLines(Path.of("../docs/ops.md")))
        .withFailMessage(
            "docs/ops.md is out of date. Run `./millrace ops --markdown > docs/ops.md`.")
        .isEqualTo(Outcome.of("ops", "--markdown").out().lines().toList());
  }
}
