package dev.millrace.nn;

import java.time.Duration;
import java.util.function.Consumer;

/** Prints a line now and then, and one at the end of each epoch. */
final class ProgressPrinter implements Consumer<Progress> {
  private static final Duration INTERVAL = Duration.ofSeconds(5);

  private Duration due = INTERVAL;

  @Override
  public void accept(Progress progress) {
    if (progress.isEpochDone() || progress.elapsed().compareTo(due) >= 0) {
      System.err.println(progress);
      due = progress.isEpochDone() ? INTERVAL : progress.elapsed().plus(INTERVAL);
    }
  }
}
