package dev.millrace.cli.scoring.table;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Compares and quotes names as people type them. */
public final class ColumnNames {
  private static final Pattern EDGES = Pattern.compile("^[#\\s\\p{Cf}]+|[\\s\\p{Cf}]+$");
  private static final Pattern GAPS = Pattern.compile("[\\s_-]+");
  private static final int MAX_LISTED = 12;
  private static final int MAX_QUOTED = 40;

  private ColumnNames() {}

  /** Returns what is the same for "Sepal Length", " sepal-length" and "sepal_length". */
  public static String key(String name) {
    String plain = Normalizer.normalize(name, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
    return GAPS.matcher(EDGES.matcher(plain).replaceAll("")).replaceAll("_");
  }

  /** Returns a name or a value in quotes, on one short line. */
  public static String quoted(String text) {
    String start = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
    return "'" + start.replaceAll("\\p{Cc}", " ") + "'";
  }

  public static String quoted(List<String> names) {
    String first =
        names.stream().limit(MAX_LISTED).map(ColumnNames::quoted).collect(Collectors.joining(", "));
    return names.size() > MAX_LISTED
        ? first + " and " + (names.size() - MAX_LISTED) + " more"
        : names.isEmpty() ? "none" : first;
  }
}
