package dev.millrace.cli;

import dev.millrace.cluster.Server;
import dev.millrace.cluster.worker.Task;
import java.io.PrintWriter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * {@code millrace worker}. No signature here names a cluster class, so only running it loads gRPC.
 */
@Command(
    name = "worker",
    description = "Serve one task of a cluster, for Millrace and TensorFlow clients.")
final class WorkerCommand implements Runnable {
  private final PrintWriter out;

  @Option(
      names = "--cluster",
      paramLabel = "JSON",
      description = "The addresses of each job's tasks. Default: from TF_CONFIG.")
  @Nullable String cluster;

  @Option(
      names = "--job",
      paramLabel = "NAME",
      description = "This task's job. Default: from TF_CONFIG.")
  @Nullable String job;

  @Option(
      names = "--task",
      paramLabel = "N",
      description = "This task's index. Default: from TF_CONFIG.")
  @Nullable Integer task;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads for one op. Default: all processors.")
  int threads = Runtime.getRuntime().availableProcessors();

  @Option(
      names = "--max-contexts",
      paramLabel = "N",
      description = "How many clients may be connected. Default: ${DEFAULT-VALUE}.")
  int maxContexts = Task.DEFAULT_MAX_CONTEXTS;

  @Mixin ServerOptions access = new ServerOptions();

  WorkerCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
    TaskConfig config = TaskConfig.of(cluster, job, task, System.getenv("TF_CONFIG"));
    Server.Builder builder =
        Server.builder()
            .threads(threads)
            .maxContexts(maxContexts)
            .maxMessageBytes(access.maxMessageBytes())
            .peerTimeout(Duration.ofSeconds(access.peerTimeout));
    access.allowed.forEach(builder::allowPath);
    if (access.tls != null) {
      builder.tls(access.tls.certificate, access.tls.key, access.tls.authority);
    }
    if (access.isInsecure) {
      builder.insecure();
    }
    try (Server server = builder.start(config.job(), config.index(), config.address())) {
      String name = "/job:" + config.job() + "/task:" + config.index();
      Serving.untilStopped(out, name, server.address(), server::join, server::close);
    }
  }
}
