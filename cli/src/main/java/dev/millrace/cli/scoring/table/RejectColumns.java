package dev.millrace.cli.scoring.table;

import java.util.List;

/** What a file of rejects adds to its rows, and the readers take off again. */
public final class RejectColumns {
  public static final String PLACE = "rejected_at";
  public static final String REASON = "rejected_because";

  /** In JSON Lines, the row. */
  public static final String ROW = "rejected_row";

  /** A row that has no cells, or that has more than a CSV file's columns can show. */
  public static final String TEXT = "rejected_text";

  private RejectColumns() {}

  /** Returns how many of a header's first columns were added. */
  public static int count(List<String> header) {
    if (header.size() < 2 || !header.get(0).equals(PLACE) || !header.get(1).equals(REASON)) {
      return 0;
    }
    return header.size() > 2 && header.get(2).equals(TEXT) ? 3 : 2;
  }
}
