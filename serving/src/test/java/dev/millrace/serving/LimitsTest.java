package dev.millrace.serving;

import static dev.millrace.serving.Models.assertFails;
import static dev.millrace.serving.Models.factorOf;
import static dev.millrace.serving.Models.row;
import static dev.millrace.serving.Models.waitUntil;
import static dev.millrace.types.StatusCode.CANCELLED;
import static dev.millrace.types.StatusCode.DEADLINE_EXCEEDED;
import static dev.millrace.types.StatusCode.INVALID_ARGUMENT;
import static dev.millrace.types.StatusCode.RESOURCE_EXHAUSTED;
import static dev.millrace.types.StatusCode.UNAVAILABLE;
import static java.util.function.UnaryOperator.identity;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.Cancellation;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LimitsTest {
  @TempDir private Path folder;

  private BusyRepository busy(UnaryOperator<ModelRepository.Builder> limits) {
    return new BusyRepository(folder, limits, Batching.off());
  }

  @Test
  void aFullQueueRefusesAtOnceAndRecovers() {
    try (var busy = busy(limits -> limits.maxQueuedCalls(2))) {
      var _ = busy.gate.shut();
      var taken = List.of(busy.model.callAsync(row(1)), busy.model.callAsync(row(2)));
      assertThat(busy.queued()).isEqualTo(2);
      assertFails(RESOURCE_EXHAUSTED, () -> busy.model.call(row(3)));
      assertFails(RESOURCE_EXHAUSTED, busy.model::checkCapacity);
      assertFails(RESOURCE_EXHAUSTED, busy.model.callAsync(row(3))::get);
      busy.gate.open();
      assertThat(taken).extracting(call -> call.join().toFloatArray()[0]).containsExactly(2f, 4f);
      assertThat(factorOf(busy.model)).isEqualTo(2);
      assertThat(busy.queued()).isZero();
      assertThat(Stream.of("OK", "RESOURCE_EXHAUSTED"))
          .extracting(status ->
              busy.meters
                  .get("millrace.serving.calls")
                  .tags("model", "m", "status", status)
                  .timer()
                  .count())
          .containsExactly(3L, 3L);
    }
  }

  @Test
  void waitingInputsAreBoundedButNoSignatureIsLockedOut() {
    try (var busy = busy(limits -> limits.maxQueuedBytes(100_000))) {
      var _ = busy.gate.shut();
      Tensor large = row(new float[20_000]);
      var first = busy.model.callAsync(large);
      assertFails(RESOURCE_EXHAUSTED, () -> busy.model.call(large));
      var other = busy.model.withSignature("total").callAsync(large);
      busy.gate.open();
      assertThat(first.join().shape()).isEqualTo(large.shape());
      assertThat(other.join().toFloat()).isZero();
    }
  }

  @Test
  void aCallThatWouldWaitTooLongIsRefused() {
    try (var busy = busy(limits -> limits.maxWait(Duration.ofNanos(1)))) {
      ServedModel model = busy.measured();
      var _ = busy.gate.shut();
      assertThat(List.of(model.callAsync(row(1)), model.callAsync(row(1))))
          .noneMatch(CompletableFuture::isDone);
      assertThat(assertFails(RESOURCE_EXHAUSTED, () -> model.call(row(1))))
          .hasMessageContaining("will take");
    }
  }

  @Test
  void byDefaultACallOfMicrosecondsNeedsNoPlace() throws InterruptedException {
    try (var repository = ModelRepository.create()) {
      ServedModel model = repository.watch("m", Models.scaling(folder.resolve("1"), 2));
      waitUntil(() ->
          Stream.generate(() -> model.callAsync(row(1)).isDone())
              .limit(100)
              .allMatch(done -> done));
      assertThat(model.callAsync(row(3)).join().toFloatArray()).containsExactly(6);
      assertFails(INVALID_ARGUMENT, model.callAsync(Tf.tensor(1))::get);
      assertFails(DEADLINE_EXCEEDED, () -> model.withTimeout(Duration.ZERO).call(row(1)));
    }
  }

  @Test
  void signaturesTakeTurns() {
    try (var busy = busy(identity())) {
      var _ = busy.gate.shut();
      var blocked = List.of(busy.gate.model.callAsync(row(1)), busy.gate.model.callAsync(row(1)));
      var quick = busy.model.callAsync(row(1));
      busy.gate.open();
      busy.gate.open();
      assertThat(quick.join().toFloatArray()).containsExactly(2);
      assertThat(blocked.getLast()).isNotDone();
    }
  }

  @Test
  void aCallThatExpiresOrIsCancelledLeavesTheQueueAndNeverRuns() throws Exception {
    try (var busy = busy(identity())) {
      ServedModel count = busy.model.withSignature("count");
      var _ = busy.gate.shut();
      assertFails(DEADLINE_EXCEEDED, () -> count.withTimeout(Duration.ofMillis(5)).call(row(0)));
      assertFails(DEADLINE_EXCEEDED, count.withTimeout(Duration.ZERO).callAsync(row(0))::get);
      count.callAsync(row(0)).cancel(true);

      var interrupted = new FutureTask<>(() -> count.call(row(0)));
      Thread caller = Thread.ofPlatform().start(interrupted);
      waitUntil(() -> busy.queued() == 1);
      caller.interrupt();
      assertFails(CANCELLED, interrupted::get);

      var scope = new Cancellation();
      var scoped = new FutureTask<>(() -> Tf.cancellable(scope, () -> count.call(row(0))));
      Thread.ofVirtual().start(scoped);
      waitUntil(() -> busy.queued() == 1);
      scope.cancel();
      assertFails(CANCELLED, scoped::get);

      assertThat(busy.queued()).isZero();
      busy.gate.open();
      assertThat(count.call(row(0)).toFloatArray()).containsExactly(1);
    }
  }

  @Test
  void aDeadlineFreesTheCallerAtOnceAndStopsTheWorkAtItsNextStep() {
    try (var busy = busy(identity())) {
      busy.gate.open();
      assertThat(factorOf(busy.gate.model)).isEqualTo(1);
      assertFails(
          DEADLINE_EXCEEDED,
          () -> busy.gate.model.withTimeout(Duration.ofMillis(200)).call(row(1)));
      busy.gate.open();
      assertThat(factorOf(busy.model)).isEqualTo(2);
      assertThat(busy.gate.steps.get())
          .as("both steps of one call, and at most the first of the other")
          .isBetween(2, 3);
    }
  }

  @Test
  void aCallbackMayBlockOnAnotherCall() {
    try (var busy = busy(identity())) {
      var _ = busy.gate.shut();
      var twice = busy.model.callAsync(row(1)).thenApply(busy.model::call);
      busy.gate.open();
      assertThat(twice.join().toFloatArray()).containsExactly(4);
    }
  }

  @Test
  void waitingCallsFinishOnTheirVersion() {
    try (var busy = busy(identity())) {
      var _ = busy.gate.shut();
      var before = busy.model.callAsync(row(1));
      Models.scaling(folder.resolve("m/2"), 5);
      busy.repository.refresh();
      var after = busy.model.callAsync(row(1));
      busy.gate.open();
      assertThat(List.of(before, after))
          .extracting(call -> call.join().toFloatArray()[0])
          .containsExactly(2f, 5f);
    }
  }

  @Test
  void closingRefusesNewCallsAndFinishesTheOthers() throws InterruptedException {
    var busy = busy(identity());
    var _ = busy.gate.shut();
    var waiting = busy.model.callAsync(row(1));
    Thread closer = Thread.ofPlatform().start(busy.repository::close);
    waitUntil(() -> busy.model.callAsync(row(1)).isCompletedExceptionally());
    assertFails(UNAVAILABLE, () -> factorOf(busy.model));
    busy.gate.open();
    closer.join();
    assertThat(waiting.join().toFloatArray()).containsExactly(2);
  }

  @Test
  void interruptingTheCloseCancelsWhatIsLeft() {
    var busy = busy(identity());
    var calls = List.of(busy.gate.shut(), busy.model.callAsync(row(1)));
    Thread.currentThread().interrupt();
    busy.repository.close();
    assertThat(Thread.interrupted()).isTrue();
    calls.forEach(call -> assertFails(CANCELLED, call::get));
    busy.gate.open();
  }

  @Test
  void aCallAboveTheThresholdIsAFlightRecorderEvent() throws IOException {
    Path file = folder.resolve("calls.jfr");
    try (var busy = busy(identity());
        var recording = new Recording()) {
      recording.enable("dev.millrace.SlowCall").withThreshold(Duration.ZERO);
      recording.start();
      assertThat(factorOf(busy.model)).isEqualTo(2);
      recording.dump(file);
    }
    assertThat(RecordingFile.readAllEvents(file))
        .filteredOn(event -> event.getEventType().getName().equals("dev.millrace.SlowCall"))
        .singleElement()
        .extracting(call ->
            List.of(
                call.getString("model"),
                call.getLong("version"),
                call.getString("signature"),
                call.getString("status")))
        .isEqualTo(List.of("m", 1L, "serving_default", "OK"));
  }
}
