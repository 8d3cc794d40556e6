package dev.millrace.kernel.strings;

import static dev.millrace.host.Arguments.invalid;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Locale;
import java.util.regex.Pattern;

/** Numbers as text, in the forms that TensorFlow reads. Spaces around a number are allowed. */
public final class NumberSyntax {
  /** Equals no byte. */
  public static final int NO_POINT = 256;

  public static final long NO_INTEGER = Long.MIN_VALUE;

  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(?:\\d++\\.?+\\d*+|\\.\\d++)(?:e[+-]?\\d++)?");
  private static final Pattern HEXADECIMAL =
      Pattern.compile("[+-]?0x(?:[\\da-f]++\\.?+[\\da-f]*+|\\.[\\da-f]++)(?:p[+-]?\\d++)?");

  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private static final int SHORT_INTEGER_DIGITS = 18;

  /** Below this, a long is still a long after it is rounded to a double. */
  private static final long MAX_DIGITS = 9_200_000_000_000_000_000L;

  private static final double MARGIN = 0x1p-40;

  /** Those that a double holds exactly. */
  private static final double[] POWERS_OF_TEN = {
    1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17,
    1e18, 1e19, 1e20, 1e21, 1e22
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

  /** Tells whether text is empty or only spaces. */
  public static boolean isBlank(byte[] text) {
    return Ascii.strip(text).length == 0;
  }

  /** Returns an exact power, for an exponent from 0 to 22. */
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
    double value = shortDecimal(text, 0, text.length, '.');
    // Rounding twice goes wrong only if the double lies halfway between two floats.
    boolean isSafe =
        !Double.isNaN(value) && (Double.doubleToRawLongBits(value) & DROPPED_BITS) != HALFWAY;
    return isSafe ? (float) value : Float.parseFloat(javaLiteral(text, DType.FLOAT32));
  }

  private static double parseDouble(byte[] text) {
    double value = shortDecimal(text, 0, text.length, '.');
    return Double.isNaN(value) ? Double.parseDouble(javaLiteral(text, DType.FLOAT64)) : value;
  }

  /**
   * Reads the usual form of a number, correctly rounded: a minus sign, about 18 digits with a point
   * among them, and a small exponent. Returns NaN for any other text, which may still be a number.
   *
   * @param point the character before the fraction, or {@link #NO_POINT}
   */
  public static double shortDecimal(byte[] text, int from, int to, int point) {
    if (from == to) {
      return Double.NaN;
    }
    // Signs are hard to predict, so this takes no branch.
    int signs = (((text[from] & 0xff) ^ '-') - 1) >>> 31;
    int start = from + signs;
    int at = start;
    long digits = 0;
    for (; at < to && isDigit(text[at]) && digits < MAX_DIGITS / 10; at++) {
      digits = 10 * digits + (text[at] - '0');
    }
    int count = at - start;
    int decimals = 0;
    if (at < to && text[at] == point) {
      start = ++at;
      for (; at + Long.BYTES <= to && digits < MAX_DIGITS / 100_000_000; at += Long.BYTES) {
        long eight = eightDigits((long) LONGS.get(text, at));
        if (eight < 0) {
          break;
        }
        digits = 100_000_000 * digits + eight;
      }
      for (; at < to && isDigit(text[at]) && digits < MAX_DIGITS / 10; at++) {
        digits = 10 * digits + (text[at] - '0');
      }
      decimals = at - start;
    }
    long power = at == to ? 0 : exponent(text, at, to);
    return power == NO_INTEGER || count + decimals == 0
        ? Double.NaN
        : scaled(digits, power - decimals) * (1 - 2 * signs);
  }

  private static boolean isDigit(byte character) {
    return character >= '0' && character <= '9';
  }

  /** Returns the value of eight characters, the first in the lowest byte, or -1 unless digits. */
  private static long eightDigits(long characters) {
    long ones = characters - 0x3030303030303030L;
    // A byte below '0' has just borrowed its top bit, and one above '9' carries into it here.
    if (((ones | (ones + 0x7676767676767676L)) & 0x8080808080808080L) != 0) {
      return -1;
    }
    long twos = (10 * ones + (ones >>> 8)) & 0x00ff00ff00ff00ffL;
    long fours = (100 * twos + (twos >>> 16)) & 0x0000ffff0000ffffL;
    return (10_000 * fours + (fours >>> 32)) & 0xffffffffL;
  }

  private static long exponent(byte[] text, int from, int to) {
    return text[from] == 'e' || text[from] == 'E' ? shortInteger(text, from + 1, to) : NO_INTEGER;
  }

  /** Returns digits times a power of ten, or NaN unless it is sure to be correctly rounded. */
  private static double scaled(long digits, long exponent) {
    if (Math.abs(exponent) >= POWERS_OF_TEN.length) {
      return Double.NaN;
    }
    double power = POWERS_OF_TEN[(int) Math.abs(exponent)];
    double rounded = (double) digits;
    if (digits <= 1L << Double.PRECISION) {
      // Both operands are exact, so there is only one rounding (Clinger, 1990).
      return exponent > 0 ? rounded * power : rounded / power;
    }
    if (exponent > 0) {
      return Double.NaN;
    }
    // The remainder of a division is an exact double, so the correction is good to 50 bits.
    double quotient = rounded / power;
    double remainder = Math.fma(-quotient, power, rounded) + (double) (digits - (long) rounded);
    double correction = remainder / power;
    double sum = quotient + correction * (1 + MARGIN);
    return sum == quotient + correction * (1 - MARGIN) ? sum : Double.NaN;
  }

  /** Reads up to 18 digits after an optional sign, or else returns {@link #NO_INTEGER}. */
  public static long shortInteger(byte[] text, int from, int to) {
    int start = from < to && (text[from] == '-' || text[from] == '+') ? from + 1 : from;
    if (start == to || to - start > SHORT_INTEGER_DIGITS) {
      return NO_INTEGER;
    }
    long value = 0;
    for (int at = start; at < to; at++) {
      if (!isDigit(text[at])) {
        return NO_INTEGER;
      }
      value = 10 * value + (text[at] - '0');
    }
    return text[from] == '-' ? -value : value;
  }

  private static String trimmed(byte[] text) {
    return new String(Ascii.strip(text), ISO_8859_1);
  }

  private static long integer(byte[] text, DType dtype) {
    long value = dtype.isUnsigned() ? NO_INTEGER : shortInteger(text, 0, text.length);
    if (value != NO_INTEGER && (dtype != DType.INT32 || value == (int) value)) {
      return value;
    }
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
