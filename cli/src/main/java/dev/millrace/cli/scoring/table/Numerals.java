package dev.millrace.cli.scoring.table;

import static dev.millrace.cli.scoring.table.ColumnNames.quoted;
import static dev.millrace.host.Arguments.invalid;

import dev.millrace.kernel.strings.NumberSyntax;
import dev.millrace.types.MillraceException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Respells the numbers of one file as Java reads them.
 *
 * <p>A file has one decimal mark, which any number such as 0,5 or 12.25 reveals. A number such as
 * 1,234 has two readings, and is refused unless the file or the user has ruled one out.
 */
public final class Numerals {
  private static final char UNKNOWN = 0;
  private static final int MAX_LENGTH = 1100; // The longest double, written out in full.
  private static final Pattern GROUPED =
      Pattern.compile(
          "([+-]?[1-9]\\d{0,2}([.,'\\u2019\\h])\\d{3}(?:\\2\\d{3})*+)(?:([.,])(\\d+))?");
  private static final Pattern PADDING = Pattern.compile("^[\\h\\v]+|[\\h\\v]+$");

  private boolean pointByDefault;
  private char decimal;
  private boolean groups;
  private String evidence = "--decimal";

  /**
   * @param given the decimal mark, if the user has named it
   * @param pointByDefault whether 1.234 is a fraction when nothing says otherwise
   */
  public Numerals(@Nullable Character given, boolean pointByDefault) {
    this.decimal = given == null ? UNKNOWN : given;
    this.groups = given != null;
    this.pointByDefault = pointByDefault;
  }

  /** Tells whether text looks like a number, with either decimal mark. */
  public static boolean isNumber(String text) {
    try {
      return new Numerals(null, false).respell(text) != null;
    } catch (MillraceException _) {
      return true;
    }
  }

  /** Returns the decimal mark as {@link NumberSyntax#shortDecimal} takes it. */
  public int point() {
    return decimal == UNKNOWN ? NumberSyntax.NO_POINT : decimal;
  }

  /** Takes from a cell further down what it reveals about the decimal mark. */
  public void learn(String text) {
    boolean saved = pointByDefault;
    pointByDefault = false;
    try {
      var _ = respell(text);
    } catch (MillraceException _) {
      // It is reported in its turn, if it is still wrong then.
    } finally {
      pointByDefault = saved;
    }
  }

  /** Returns digits with an optional sign, point and exponent, or null if the text is no number. */
  public @Nullable String respell(String text) {
    if (text.length() > MAX_LENGTH) {
      return null;
    }
    String plain = ungrouped(text);
    if (plain != null) {
      return plain;
    }
    String bare = PADDING.matcher(text).replaceAll("").replace('\u2212', '-');
    plain = ungrouped(bare);
    return plain != null ? plain : grouped(bare);
  }

  /** Most text ends here, so it scans by hand. */
  private @Nullable String ungrouped(String text) {
    int start = afterSign(text, 0);
    int mark = afterDigits(text, start);
    boolean marked = mark < text.length() && (text.charAt(mark) == '.' || text.charAt(mark) == ',');
    int end = marked ? afterDigits(text, mark + 1) : mark;
    if (end - start == (marked ? 1 : 0) || (end < text.length() && !isExponent(text, end))) {
      return null;
    }
    if (!marked) {
      return text;
    }
    char symbol = text.charAt(mark);
    if (symbol != decimal) {
      boolean mayGroup =
          end == text.length()
              && end - mark == 4
              && mark > start
              && mark - start <= 3
              && text.charAt(start) != '0';
      if (mayGroup && groups) {
        return text.substring(0, mark) + text.substring(mark + 1);
      }
      if (mayGroup && !(decimal == UNKNOWN && symbol == '.' && pointByDefault)) {
        throw ambiguous(text, symbol);
      }
      settle(symbol, text);
    }
    return text.replace(',', '.');
  }

  private @Nullable String grouped(String text) {
    Matcher parts = GROUPED.matcher(text);
    if (!parts.matches() || parts.group(2).equals(parts.group(3))) {
      return null;
    }
    char separator = parts.group(2).charAt(0);
    if (separator == '.' || separator == ',') {
      settle(other(separator), text);
      groups = true;
    }
    String whole = parts.group(1).replace(parts.group(2), "");
    if (parts.group(3) == null) {
      return whole;
    }
    settle(parts.group(3).charAt(0), text);
    return whole + "." + parts.group(4);
  }

  private void settle(char mark, String text) {
    if (decimal == UNKNOWN) {
      decimal = mark;
      evidence = quoted(text);
    } else if (decimal != mark) {
      throw invalid(
          "%s needs '%c' as the decimal mark, but %s made it '%c'. Write all numbers one way.",
          quoted(text), mark, evidence, decimal);
    }
  }

  private static MillraceException ambiguous(String text, char symbol) {
    return invalid(
        "%s is ambiguous. Give --decimal '%c' if it is a fraction, or --decimal '%c' if it is %s.",
        quoted(text), symbol, other(symbol), text.replace(String.valueOf(symbol), ""));
  }

  private static char other(char mark) {
    return mark == '.' ? ',' : '.';
  }

  private static boolean isExponent(String text, int at) {
    int digits = afterSign(text, at + 1);
    return (text.charAt(at) == 'e' || text.charAt(at) == 'E')
        && digits < text.length()
        && afterDigits(text, digits) == text.length();
  }

  private static int afterSign(String text, int at) {
    return at < text.length() && (text.charAt(at) == '-' || text.charAt(at) == '+') ? at + 1 : at;
  }

  private static int afterDigits(String text, int from) {
    int at = from;
    while (at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
      at++;
    }
    return at;
  }
}
