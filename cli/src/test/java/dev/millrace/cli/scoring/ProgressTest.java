package dev.millrace.cli.scoring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private final StringWriter terminal = new StringWriter();
  private long now;
  private final Progress progress = new Progress(new PrintWriter(terminal), () -> 0.25, () -> now);

  @Test
  void itShowsTheRateAndTheTimeLeftAndThenTheTotal() {
    for (int row = 1; row < 4000; row++) {
      progress.rowDone();
    }
    assertThat(terminal.toString()).isEmpty();
    now = 2_000_000_000;
    progress.rowDone();
    assertThat(terminal).hasToString("\r4,000 rows, 2,000 a second, 25%, 6 s left");
    progress.finish();
    assertThat(terminal.toString()).containsPattern("\rScored 4,000 rows in 2.0 s. +\\R$");
  }

  @Test
  void aFailureWipesTheLine() {
    now = 1_000_000_000;
    progress.rowDone();
    progress.close();
    assertThat(terminal.toString()).containsPattern("a second\r +\r$");
  }
}
