package dev.millrace.cli;

import dev.millrace.cluster.DataDispatcher;
import dev.millrace.cluster.data.dispatcher.Dispatcher;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace data dispatcher}. */
@Command(description = "Lead a data service, for Millrace and TensorFlow clients and workers.")
final class DispatcherCommand implements Runnable {
  private final PrintWriter out;

  @Option(
      names = "--work-dir",
      required = true,
      paramLabel = "DIR",
      description = "The folder of the journal. A dispatcher resumes what it finds there.")
  Path workFolder = Path.of("");

  @Option(
      names = "--handover-after",
      paramLabel = "SECONDS",
      description =
          "How long a worker may be silent before its part of a snapshot can go to another. Default: ${DEFAULT-VALUE}.")
  int handoverSeconds = Dispatcher.DEFAULT_HANDOVER_SECONDS;

  @Mixin DataServerOptions server = new DataServerOptions();

  DispatcherCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
    try (DataDispatcher dispatcher =
        server
            .settings()
            .applyTo(DataDispatcher.builder())
            .handoverAfter(Duration.ofSeconds(handoverSeconds))
            .start(server.address(), workFolder)) {
      Serving.untilStopped(
          out, "The dispatcher", dispatcher.address(), dispatcher::join, dispatcher::close);
    }
  }
}
