package dev.millrace.cli.serve;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cli.serve.service.RequestBudget;
import dev.millrace.cli.serve.service.RequestLimits;
import dev.millrace.host.Limits;
import dev.millrace.serving.ModelRepository;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that bound a server's memory and time, which TensorFlow Serving does not have. */
final class LimitFlags {
  private static final int HEAP_MB = (int) (Limits.HEAP_BYTES >> 20);
  private static final int LARGEST_MESSAGE_MB = 2047;

  @Option(
      names = "--force-batching",
      paramLabel = "SIGNATURE",
      description =
          "Merge this signature's calls on your word that its rows are independent. May be repeated.")
  List<String> forced = new ArrayList<>();

  @Option(
      names = "--max-request-mb",
      paramLabel = "N",
      description = "The largest request, in MiB. Default: a sixteenth of the heap.")
  int maxRequestMb = Math.clamp(HEAP_MB / 16, 1, LARGEST_MESSAGE_MB);

  @Option(
      names = "--max-request-memory-mb",
      paramLabel = "N",
      description =
          "The memory of all requests and answers together. Default: a quarter of the heap.")
  int requestMemoryMb = Math.max(1, HEAP_MB / 4);

  @Option(
      names = "--max-rows",
      paramLabel = "N",
      description = "The most rows or examples in a request. Default: ${DEFAULT-VALUE}.")
  int maxRows = 1 << 20;

  @Option(
      names = "--max-json-depth",
      paramLabel = "N",
      description = "The most nested lists in a REST request. Default: ${DEFAULT-VALUE}.")
  int maxJsonDepth = 32;

  @Option(
      names = "--max-connections",
      paramLabel = "N",
      description = "The most connections on each port. Default: 8 for each MiB of heap.")
  int maxConnections = Math.clamp(HEAP_MB * 8L, 256, 100_000);

  @Option(
      names = "--transfer-timeout",
      paramLabel = "SECONDS",
      description =
          "How long a client may take to send a request, or to read an answer. Default: ${DEFAULT-VALUE}.")
  int transferSeconds = 30;

  @Option(
      names = "--max-wait-ms",
      paramLabel = "N",
      description = "Refuse a call that would wait longer for the model. Default: 5000.")
  @Nullable Integer maxWaitMillis;

  @Option(
      names = "--max-queued-calls",
      paramLabel = "N",
      description = "The most calls that wait for one signature. Default: 10000.")
  @Nullable Integer maxQueuedCalls;

  @Option(
      names = "--max-queued-mb",
      paramLabel = "N",
      description = "The inputs of all waiting calls. Default: an eighth of the heap.")
  @Nullable Integer maxQueuedMb;

  @Option(
      names = "--drain-delay",
      paramLabel = "SECONDS",
      description = "After SIGTERM, go on taking calls for this long while unready. Default: 0.")
  int drainDelaySeconds;

  @Option(
      names = "--drain-timeout",
      paramLabel = "SECONDS",
      description = "Then wait this long for the calls that were taken. Default: ${DEFAULT-VALUE}.")
  int drainSeconds = 25;

  RequestLimits requestLimits() {
    require(
        maxRequestMb > 0 && maxRequestMb <= LARGEST_MESSAGE_MB,
        "--max-request-mb must be between 1 and %d, but is %d.",
        LARGEST_MESSAGE_MB,
        maxRequestMb);
    require(maxRows > 0, "--max-rows must be positive.");
    require(maxJsonDepth > 0 && maxJsonDepth <= 254, "--max-json-depth must be between 1 and 254.");
    require(maxConnections > 0, "--max-connections must be positive.");
    require(transferSeconds > 0, "--transfer-timeout must be positive.");
    return new RequestLimits(maxRequestMb << 20, maxRows, Duration.ofSeconds(transferSeconds));
  }

  RequestBudget budget() {
    require(requestMemoryMb > 0, "--max-request-memory-mb must be positive.");
    return new RequestBudget((long) requestMemoryMb << 20);
  }

  void applyTo(ModelRepository.Builder repository) {
    if (maxWaitMillis != null) {
      repository.maxWait(Duration.ofMillis(maxWaitMillis));
    }
    if (maxQueuedCalls != null) {
      repository.maxQueuedCalls(maxQueuedCalls);
    }
    if (maxQueuedMb != null) {
      repository.maxQueuedBytes((long) maxQueuedMb << 20);
    }
  }
}
