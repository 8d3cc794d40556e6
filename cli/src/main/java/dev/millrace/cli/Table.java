package dev.millrace.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;

/** Rows of text in aligned columns. */
final class Table {
  private final String alignment;
  private final List<String[]> rows = new ArrayList<>();

  /** Creates a table with one letter for each column: {@code l} for left, {@code r} for right. */
  Table(String alignment) {
    this.alignment = alignment;
  }

  void add(String... cells) {
    rows.add(cells);
  }

  void print(PrintWriter out, String indent) {
    int[] widths = new int[alignment.length()];
    Arrays.setAll(
        widths, column -> rows.stream().mapToInt(row -> row[column].length()).max().orElse(0));
    for (String[] row : rows) {
      var line = new StringJoiner("  ", indent, "");
      for (int column = 0; column < widths.length; column++) {
        String padding = " ".repeat(widths[column] - row[column].length());
        line.add(alignment.charAt(column) == 'r' ? padding + row[column] : row[column] + padding);
      }
      out.println(line.toString().stripTrailing());
    }
  }
}
