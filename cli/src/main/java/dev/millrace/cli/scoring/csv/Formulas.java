package dev.millrace.cli.scoring.csv;

import dev.millrace.cli.scoring.table.Numerals;

/** Keeps text from being run by a spreadsheet, with an apostrophe in front. */
public final class Formulas {
  private static final String STARTS = "=+-@";

  private Formulas() {}

  static boolean isFormula(String text) {
    String start = text.stripLeading();
    return text.startsWith("\t")
        || text.startsWith("\r")
        || (!start.isEmpty()
            && STARTS.indexOf(start.charAt(0)) >= 0
            && !(start.startsWith("-") && Numerals.isNumber(start)));
  }

  /** A formula that has apostrophes gets one more, so that {@link #restored} can undo this. */
  public static String escaped(String text) {
    int start = 0;
    while (text.startsWith("'", start)) {
      start++;
    }
    return isFormula(text.substring(start)) ? "'" + text : text;
  }

  static String restored(String text) {
    return text.startsWith("'") && !escaped(text).equals(text) ? text.substring(1) : text;
  }
}
