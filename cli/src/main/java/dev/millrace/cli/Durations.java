package dev.millrace.cli;

import picocli.CommandLine.Option;

/** The options that say for how long to call a model. */
final class Durations {
  @Option(
      names = "--warmup-seconds",
      paramLabel = "S",
      description = "How long to call it before measuring. Default: ${DEFAULT-VALUE}.")
  double warmupSeconds = 3;

  @Option(
      names = "--seconds",
      paramLabel = "S",
      description = "How long to measure. Default: ${DEFAULT-VALUE}.")
  double seconds = 2;

  void check(CallOptions call) {
    call.requireUsage(
        warmupSeconds >= 0 && seconds >= 0 && Double.isFinite(warmupSeconds + seconds),
        "--warmup-seconds and --seconds must be 0 or more.");
  }

  long warmupNanos() {
    return (long) (warmupSeconds * 1e9);
  }

  long nanos() {
    return (long) (seconds * 1e9);
  }
}
