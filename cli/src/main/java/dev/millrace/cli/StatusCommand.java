package dev.millrace.cli;

import dev.millrace.cluster.Snapshot;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace data status}. */
@Command(description = "Show how far a distributed snapshot has come. Fails if writing it has.")
final class StatusCommand implements Runnable {
  private final PrintWriter out;

  @Parameters(paramLabel = "PATH", description = "The snapshot's folder.")
  Path path = Path.of("");

  @Option(names = "--wait", description = "Print a line for each change, until it is complete.")
  boolean waits;

  StatusCommand(PrintWriter out) {
    this.out = out;
  }

  @Override
  public void run() {
    Snapshot snapshot = Snapshot.at(path);
    if (waits) {
      snapshot.await(this::printSummary);
      return;
    }
    Snapshot.Progress progress = snapshot.progress();
    printSummary(progress);
    if (!progress.streams().isEmpty()) {
      var table = new Table("rllrr");
      table.add("stream", "worker", "state", "elements", "chunks");
      for (Snapshot.StreamProgress stream : progress.streams()) {
        table.add(
            Long.toString(stream.index()),
            stream.worker(),
            stream.isDone() || progress.state() == Snapshot.State.DONE ? "done" : "open",
            Long.toString(stream.elements()),
            Long.toString(stream.chunks()));
      }
      table.print(out, "  ");
    }
    out.flush();
    if (progress.state() == Snapshot.State.FAILED) {
      snapshot.await();
    }
  }

  private void printSummary(Snapshot.Progress progress) {
    out.printf(
        Locale.ROOT,
        "%s: %d elements in %d chunks, %.1f MiB",
        progress.state().name().toLowerCase(Locale.ROOT),
        progress.elements(),
        progress.chunks(),
        progress.bytes() / (double) (1 << 20));
    if (progress.state() == Snapshot.State.WRITING) {
      progress
          .fraction()
          .ifPresent(share -> out.print(", " + (int) (100 * share) + "% of the source handed out"));
      if (progress.streams().isEmpty()) {
        out.print(", waiting for a worker");
      }
    }
    out.println();
    out.flush();
  }
}
