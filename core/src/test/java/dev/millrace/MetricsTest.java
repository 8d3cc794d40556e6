package dev.millrace;

import static dev.millrace.testing.Failures.assertFails;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class MetricsTest {
  private final Metrics metrics = Context.builder().build().metrics();

  @Test
  @DisplayName("EAG-43 counters grow and gauges keep their last value, in a cell for each tuple")
  void countersAndGauges() {
    var calls = metrics.counter("calls", "Calls made.", "parity");
    IntStream.range(0, 10_001).parallel().forEach(i -> calls.cell("" + i % 2).increment());
    assertThat(calls.cell("0").value()).isEqualTo(5001);
    assertThat(calls.cells()).containsOnlyKeys(List.of(List.of("0"), List.of("1")));
    assertFails(INVALID_ARGUMENT, () -> calls.cell("0").add(-1));
    assertFails(INVALID_ARGUMENT, calls::cell);
    assertFails(StatusCode.ALREADY_EXISTS, () -> metrics.longGauge("calls", ""));
    var level = metrics.longGauge("level", "");
    level.cell().set(5L);
    level.cell().set(2L);
    assertThat(level.cell().value()).isEqualTo(2);
    var text = metrics.stringGauge("text", "", "a", "b");
    text.cell("x", "y").set("hello");
    assertThat(List.of(text.cell("x", "y").value(), text.cell("y", "x").value()))
        .containsExactly("hello", "");
    var ready = metrics.booleanGauge("ready", "");
    ready.cell().set(true);
    assertThat(ready.cell().value()).isTrue();
  }

  @Test
  @DisplayName("EAG-44 a sample that equals a limit falls in the next bucket")
  void histogram() {
    var cell = metrics.histogram("sizes", "", Metrics.exponentialBuckets(1, 2, 3)).cell();
    DoubleStream.of(0.5, 1, 2, 5).forEach(cell::add);
    assertThat(cell.value())
        .isEqualTo(
            new Metric.Distribution(
                List.of(1.0, 2.0, 4.0, Double.MAX_VALUE), List.of(1L, 1L, 1L, 1L), 8.5, 30.25));
  }
}
