package dev.millrace.cli.scoring;

import dev.millrace.cli.scoring.feed.Binding;
import dev.millrace.cli.scoring.table.Cell;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.cli.scoring.table.RowWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.rows.RowScorer;
import dev.millrace.types.MillraceException;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes each row to the output or to the rejects. */
final class Job implements RowScorer.Source<Row> {
  /** How often to see whether anyone still reads the output. */
  private static final int CHECKED_ROWS = 4096;

  private final Binding binding;
  private final RowScorer scorer;
  private final @Nullable Labels labels;
  private final BadRows bad;
  private final Function<Row, String> place;
  private final Consumer<String> notes;
  private long scored;
  private long filledCells;
  private long filledRows;

  Job(
      Binding binding,
      RowScorer scorer,
      @Nullable Labels labels,
      BadRows bad,
      Function<Row, String> place,
      Consumer<String> notes) {
    this.binding = binding;
    this.scorer = scorer;
    this.labels = labels;
    this.bad = bad;
    this.place = place;
    this.notes = notes;
  }

  @Override
  public @Nullable List<HostTensor> values(Row row) {
    try {
      return binding.values(row);
    } catch (MillraceException e) {
      bad.add(row, e);
      return null;
    }
  }

  @Override
  public void refused(Row row, MillraceException reason) {
    bad.add(row, reason.at(place.apply(row)));
  }

  @Override
  public void scoredSingly(String note) {
    notes.accept(note + " If you know that they do not, --batch-size N merges them.");
  }

  /**
   * Returns whether all rows were written.
   *
   * @param unread tells whether the output's reader has gone, as {@code head} soon has
   */
  boolean write(RowWriter writer, Progress progress, BooleanSupplier unread) throws IOException {
    Iterator<RowScorer.Scored<Row>> results = scorer.score(binding.rows(), this);
    for (long count = 1; results.hasNext(); count++) {
      RowScorer.Scored<Row> result = results.next();
      List<HostTensor> outputs = result.outputs();
      if (outputs != null && write(result.row(), outputs, writer)) {
        progress.rowDone();
      } else {
        bad.write(result.row());
      }
      if (count % CHECKED_ROWS == 0 && unread.getAsBoolean()) {
        return false;
      }
    }
    writer.finish();
    bad.finish();
    return !unread.getAsBoolean();
  }

  /** Returns false for a row that turns out to be bad. */
  private boolean write(Row row, List<HostTensor> outputs, RowWriter writer) throws IOException {
    if (labels != null) {
      labels.check(outputs);
    }
    List<Cell> kept;
    List<HostTensor> values;
    try {
      kept = binding.keptCells(row);
    } catch (MillraceException e) {
      bad.add(row, e);
      return false;
    }
    try {
      values = labels == null ? outputs : labels.apply(outputs);
    } catch (MillraceException e) {
      refused(row, e);
      return false;
    }
    try {
      writer.write(kept, values);
    } catch (MillraceException e) {
      throw e.at(place.apply(row));
    }
    int filled = binding.filled(row);
    filledCells += filled;
    filledRows += filled > 0 ? 1 : 0;
    scored++;
    return true;
  }

  /** Returns a line that accounts for every row. Only the cells of scored rows count as filled. */
  String summary(boolean fills, boolean rejects) {
    return String.format(
            Locale.ROOT, "Scored %,d of %s.", scored, counted(scored + bad.count(), "row"))
        + (fills
            ? " Filled %s in %s."
                .formatted(counted(filledCells, "cell"), counted(filledRows, "row"))
            : "")
        + (rejects ? " " + bad.summary() : "");
  }

  static String counted(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }
}
