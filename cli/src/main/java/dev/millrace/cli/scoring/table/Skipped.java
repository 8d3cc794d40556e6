package dev.millrace.cli.scoring.table;

import java.nio.file.Path;
import java.util.function.Consumer;

/** Counts the rows of one kind that get no score, since the scores after them move up. */
public final class Skipped {
  private final Path file;
  private final RowFormat format;
  private final String kind;
  private long count;
  private long first;

  /**
   * @param kind words such as "blank row"
   */
  public Skipped(Path file, RowFormat format, String kind) {
    this.file = file;
    this.format = format;
    this.kind = kind;
  }

  public void add(long number) {
    if (count++ == 0) {
      first = number;
    }
  }

  /** Tells of the rows that were added since the last report, if there are any. */
  public void report(Consumer<String> notes) {
    if (count > 0) {
      String words = count == 1 ? " was skipped, at " : "s were skipped, the first at ";
      notes.accept(file + ": " + count + " " + kind + words + format.place(first) + ".");
      count = 0;
    }
  }
}
