package dev.millrace.cli.scoring;

import dev.millrace.cli.scoring.csv.TextCells;
import dev.millrace.cli.scoring.parquet.ParquetRows;
import dev.millrace.cli.scoring.rejects.Rejects;
import dev.millrace.cli.scoring.table.Row;
import dev.millrace.fs.errors.FileErrors;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Stops the run at a bad row, or sets the row aside and counts it. */
final class BadRows {
  private static final String ADVICE =
      " To go on, set bad rows aside with --rejects FILE, or give blank cells a value with --fill COLUMN=VALUE.";

  /** These say nothing about the row: a store that is down, or a damaged table, fails all alike. */
  private static final Set<StatusCode> NOT_THE_ROW =
      EnumSet.of(
          StatusCode.CANCELLED,
          StatusCode.UNKNOWN,
          StatusCode.DEADLINE_EXCEEDED,
          StatusCode.ABORTED,
          StatusCode.UNIMPLEMENTED,
          StatusCode.DATA_LOSS,
          StatusCode.INTERNAL,
          StatusCode.UNAVAILABLE,
          StatusCode.UNAUTHENTICATED);

  private final @Nullable Path file;
  private final Function<Row, String> place;

  /** Rows that wait for the rest of their batch, so that rejects keep the order of the input. */
  private final IdentityHashMap<Row, String> reasons = new IdentityHashMap<>();

  private @Nullable Rejects rejects;
  private @Nullable String firstReason;
  private long count;
  private long undecoded;

  /**
   * @param file the file of rejects, or null to stop at the first bad row
   */
  BadRows(@Nullable Path file, Function<Row, String> place) {
    this.file = file;
    this.place = place;
  }

  /** Learns why a row gets no score. The reason starts with the row's place. */
  void add(Row row, MillraceException reason) {
    if (NOT_THE_ROW.contains(reason.code()) || ParquetRows.isFaultOfFile(reason)) {
      throw reason;
    } else if (file == null) {
      String message = reason.getMessage();
      throw reason
          .code()
          .error(reason, "%s%s%s", message, message.endsWith(".") ? "" : ".", ADVICE);
    }
    reasons.put(row, reason.getMessage());
  }

  void writeTo(Rejects writer) {
    rejects = writer;
  }

  /** Writes a row that was added, in its turn. */
  void write(Row row) {
    String message = Objects.requireNonNull(reasons.remove(row));
    String where = place.apply(row);
    if (count++ == 0) {
      firstReason = message;
    }
    String reason = message.startsWith(where) ? message.substring(where.length() + 2) : message;
    if (row.cells() instanceof TextCells cells && cells.text().hasReplacement()) {
      undecoded++;
      reason += " Each \uFFFD in this row may be a lost character: compare it with the original.";
    }
    try {
      Objects.requireNonNull(rejects).write(where, reason, row);
    } catch (IOException e) {
      throw FileErrors.writing(Objects.requireNonNull(file), e);
    }
  }

  void finish() {
    try {
      if (rejects != null) {
        rejects.finish();
      }
    } catch (IOException e) {
      throw FileErrors.writing(Objects.requireNonNull(file), e);
    }
  }

  long count() {
    return count;
  }

  /** Returns words such as "Set 2 rows aside in bad.csv.", and a line with the first reason. */
  String summary() {
    if (count == 0) {
      return "Set no rows aside.";
    }
    String loss =
        "%nIn %s of %s, \uFFFD may stand for bytes that were not text. To keep them, score the original with its encoding, as in --encoding windows-1252."
            .formatted(Job.counted(undecoded, "row"), file);
    return "Set %s aside in %s.%nThe first: %s%s"
        .formatted(Job.counted(count, "row"), file, firstReason, undecoded == 0 ? "" : loss);
  }
}
