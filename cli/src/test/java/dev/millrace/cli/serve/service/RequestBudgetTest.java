package dev.millrace.cli.serve.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.types.MillraceException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RequestBudgetTest {
  private final RequestBudget budget = new RequestBudget(100);

  @Test
  void refusesWhatDoesNotFitAndTakesBackWhatIsClosed() {
    try (var first = budget.open();
        var second = budget.open()) {
      first.take(60);
      assertThatThrownBy(() -> second.take(41)).hasMessageContaining("no room");
      assertThatThrownBy(() -> second.take(Long.MAX_VALUE)).hasMessageContaining("Once decoded");
      first.release(1);
      second.take(41);
    }
    assertThat(budget.used()).isZero();
  }

  @Test
  void aSlowTransferGivesWayButARunningCallDoesNot() throws InterruptedException {
    List<MillraceException> cutOff = new ArrayList<>();
    var running = budget.open();
    running.startTransfer(cutOff::add);
    running.take(40);
    running.endTransfer();
    var slow = budget.open();
    slow.startTransfer(cutOff::add);
    slow.take(60);
    Thread.sleep(1100);

    budget.open().take(50);
    assertThat(cutOff).hasSize(1);
    assertThat(budget.used()).isEqualTo(90);
    assertThatThrownBy(() -> slow.take(1)).hasMessageContaining("no room");
  }
}
