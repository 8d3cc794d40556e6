package dev.millrace.cli.scoring.table;

import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The formats of files with rows. */
public enum RowFormat {
  CSV("row", "csv"),
  TSV("row", "tsv|tab"),
  JSONL("line", "jsonl|ndjson|json"),
  PARQUET("row", "parquet|parquet\\.gzip|parq|pq"),
  TFRECORD("record", "tfrecords?|tfrec|tfr"),
  FILES("file", "jpe?g|png|gif|bmp");

  private final String unit;
  private final String extensions;

  RowFormat(String unit, String extensions) {
    this.unit = unit;
    this.extensions = extensions;
  }

  /** Goes by the extension, which a shard's number and {@code .gz} may follow. */
  public static @Nullable RowFormat of(@Nullable Path file) {
    return file == null ? null : ofName(String.valueOf(file.getFileName()));
  }

  public static boolean namesATable(String file) {
    RowFormat format = ofName(file);
    return format != null && format != FILES;
  }

  private static @Nullable RowFormat ofName(String file) {
    String name = file.toLowerCase(Locale.ROOT);
    for (RowFormat format : values()) {
      if (Pattern.matches("(?s).*\\.(" + format.extensions + ")(-\\d+-of-\\d+)?(\\.gz)?", name)) {
        return format;
      }
    }
    return null;
  }

  public boolean isDelimited() {
    return this == CSV || this == TSV;
  }

  /** Tells whether each row names its own cells, so that a column may first appear late. */
  public boolean isKeyed() {
    return this == JSONL || this == TFRECORD;
  }

  /** Returns words such as "rows.csv, row 7". */
  public String place(Path file, long number) {
    return file + ", " + place(number);
  }

  public String place(long number) {
    return unit + " " + number;
  }
}
