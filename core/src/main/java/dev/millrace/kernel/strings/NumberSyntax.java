package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.util.Locale;
import java.util.regex.Pattern;

/** Numbers as text, in the forms that TensorFlow reads. Spaces around a number are allowed. */
public final class NumberSyntax {
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:e[+-]?\\d++)?");
  private static final Pattern HEXADECIMAL =
      Pattern.compile("[+-]?0x(?:[\\da-f]++\\.?+[\\da-f]*+|\\.[\\da-f]++)(?:p[+-]?\\d++)?");

  private static final int EXACT_DIGITS = 15;
  private static final double[] POWERS_OF_TEN = {
    1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
  };

  /** The bits of a double that a float lacks. */
  private static final long DROPPED_BITS = (1L << (Double.PRECISION - Float.PRECISION)) - 1;

  private static final long HALFWAY = (DROPPED_BITS + 1) / 2;

  private NumberSyntax() {}

  /** Returns the decimal digits of a number, after a minus sign if it is negative. */
  public static byte[] decimal(long value) {
    return decimal((int) (value >>> 63), value, 0);
  }

  /**
   * Returns 0 or 1 minus signs and the digits of a number's magnitude, with a point before the last
   * {@code decimals} of them, if any.
   */
  static byte[] decimal(int signs, long value, int decimals) {
    int digits = 1;
    for (long rest = value / 10; rest != 0; rest /= 10) {
      digits++;
    }
    int whole = signs + Math.max(digits - decimals, 1);
    byte[] text = new byte[decimals == 0 ? whole : whole + 1 + decimals];
    text[0] = '-';
    long rest = value;
    for (int at = text.length - 1; at >= signs; at--) {
      if (at == whole) {
        text[at] = '.';
      } else {
        text[at] = (byte) ('0' + Math.abs(rest % 10));
        rest /= 10;
      }
    }
    return text;
  }

  /** Returns an exact power, for an exponent from 0 to 15. */
  static double powerOfTen(int exponent) {
    return POWERS_OF_TEN[exponent];
  }

  /**
   * Stores text as one element of a new tensor of strings or of 32-bit or 64-bit numbers.
   *
   * @throws MillraceException with INVALID_ARGUMENT if it is not a number of the tensor's dtype
   */
  public static void parse(byte[] text, HostTensor into, int at) {
    DType dtype = into.dtype();
    switch (into.array()) {
      case float[] floats -> floats[at] = parseFloat(text);
      case double[] doubles -> doubles[at] = parseDouble(text);
      case int[] ints -> ints[at] = (int) integer(text, dtype);
      case long[] longs -> longs[at] = integer(text, dtype);
      case byte[][] strings -> strings[at] = text;
      default -> throw invalid("Text cannot be read as %s.", dtype);
    }
  }

  private static float parseFloat(byte[] text) {
    double value = shortDecimal(text);
    // Rounding twice goes wrong only if the double lies halfway between two floats.
    boolean isSafe =
        !Double.isNaN(value) && (Double.doubleToRawLongBits(value) & DROPPED_BITS) != HALFWAY;
    return isSafe ? (float) value : Float.parseFloat(javaLiteral(text, DType.FLOAT32));
  }

  private static double parseDouble(byte[] text) {
    double value = shortDecimal(text);
    return Double.isNaN(value) ? Double.parseDouble(javaLiteral(text, DType.FLOAT64)) : value;
  }

  /**
   * Reads up to 15 digits, with a minus sign and a point at most, or else returns NaN. The digits
   * and the power of ten are then exact doubles, so one division rounds correctly (Clinger, 1990).
   */
  private static double shortDecimal(byte[] text) {
    if (text.length == 0) {
      return Double.NaN;
    }
    // Signs are hard to predict, so this takes no branch.
    int signs = (((text[0] & 0xff) ^ '-') - 1) >>> 31;
    long digits = 0;
    int point = -1;
    for (int i = signs; i < text.length; i++) {
      int digit = text[i] - '0';
      if (digit >= 0 && digit <= 9) {
        digits = 10 * digits + digit;
      } else if (text[i] == '.' && point < 0) {
        point = i;
      } else {
        return Double.NaN;
      }
    }
    int count = text.length - signs - (point < 0 ? 0 : 1);
    if (count == 0 || count > EXACT_DIGITS) {
      return Double.NaN;
    }
    return digits / POWERS_OF_TEN[point < 0 ? 0 : text.length - 1 - point] * (1 - 2 * signs);
  }

  private static String trimmed(byte[] text) {
    return new String(Ascii.strip(text), ISO_8859_1);
  }

  private static long integer(byte[] text, DType dtype) {
    String digits = trimmed(text);
    try {
      return switch (dtype) {
        case INT32 -> Integer.parseInt(digits);
        case UINT32 -> Integer.parseUnsignedInt(digits);
        case UINT64 -> Long.parseUnsignedLong(digits);
        default -> Long.parseLong(digits);
      };
    } catch (NumberFormatException _) {
      throw notANumber(text, dtype);
    }
  }

  /** Tells whether text is only digits, with a minus sign and a point at most. */
  private static boolean isPlain(byte[] text) {
    int start = text.length > 0 && text[0] == '-' ? 1 : 0;
    int points = 0;
    for (int i = start; i < text.length; i++) {
      if (text[i] == '.') {
        points++;
      } else if (text[i] < '0' || text[i] > '9') {
        return false;
      }
    }
    return points <= 1 && text.length - start > points;
  }

  private static String javaLiteral(byte[] text, DType dtype) {
    if (isPlain(text)) {
      return new String(text, ISO_8859_1); // Nearly every number, and a pattern is much slower.
    }
    String literal = trimmed(text).toLowerCase(Locale.ROOT);
    if (DECIMAL.matcher(literal).matches()) {
      return literal;
    }
    if (HEXADECIMAL.matcher(literal).matches()) {
      return literal.contains("p") ? literal : literal + "p0";
    }
    return switch (literal) {
      case "inf", "+inf", "infinity", "+infinity" -> "Infinity";
      case "-inf", "-infinity" -> "-Infinity";
      case "nan", "+nan", "-nan" -> "NaN";
      default -> throw notANumber(text, dtype);
    };
  }

  private static MillraceException notANumber(byte[] text, DType dtype) {
    return invalid("'%s' is not a valid %s.", new String(text, UTF_8), dtype);
  }
}
