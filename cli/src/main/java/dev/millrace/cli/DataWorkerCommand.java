package dev.millrace.cli;

import dev.millrace.cluster.DataWorker;
import dev.millrace.cluster.data.worker.Producer;
import java.io.PrintWriter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace data worker}. */
@Command(description = "Run pipelines for a data service, Millrace's or TensorFlow's.")
final class DataWorkerCommand implements Runnable {
  private final PrintWriter out;

  @Option(
      names = "--dispatcher",
      required = true,
      paramLabel = "HOST:PORT",
      description = "The address of the dispatcher.")
  String dispatcher = "";

  @Option(
      names = "--advertise",
      paramLabel = "HOST:PORT",
      description = "Where others reach this worker. Default: where it listens.")
  @Nullable String advertised;

  @Option(
      names = "--commit-interval",
      paramLabel = "SECONDS",
      description = "The longest that a chunk of a snapshot stays open. Default: ${DEFAULT-VALUE}.")
  double commitSeconds = Producer.DEFAULT_COMMIT_SECONDS;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads for one op or stage. Default: all processors.")
  int threads = Runtime.getRuntime().availableProcessors();

  @Mixin DataServerOptions server = new DataServerOptions();

  DataWorkerCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
    DataWorker.Builder builder =
        server
            .settings()
            .applyTo(DataWorker.builder())
            .threads(threads)
            .commitInterval(Duration.ofNanos((long) (commitSeconds * 1e9)));
    if (advertised != null) {
      builder.advertise(advertised);
    }
    try (DataWorker worker = builder.start(server.address(), dispatcher)) {
      Serving.untilStopped(out, "The data worker", worker.address(), worker::join, worker::close);
    }
  }
}
