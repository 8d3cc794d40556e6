package dev.millrace.kernel.strings;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/**
 * One conversion of C's {@code printf}. Java's formatter will not do: it rounds the shortest
 * decimal form of a number, not its exact value, and reads {@code %g} differently.
 *
 * @param flag one of {@code "-+0 #"}, or {@link #NO_FLAG}
 * @param precision negative for the default
 */
record Printf(char flag, int width, int precision) {
  static final char NO_FLAG = '\0';

  private static final int MAX_EXACT_DECIMALS = 12;

  enum Notation {
    FIXED,
    SCIENTIFIC,
    SHORTEST
  }

  String signed(long value) {
    return pad(sign(value < 0), Long.toUnsignedString(Math.abs(value)), true);
  }

  String unsigned(long value) {
    return pad("", Long.toUnsignedString(value), true);
  }

  /** Pads Latin-1 text, in which a character stands for a byte. */
  String text(String value) {
    return pad("", value, false);
  }

  String real(double value, Notation notation) {
    String sign = sign(Double.doubleToRawLongBits(value) < 0);
    if (!Double.isFinite(value)) {
      return pad(sign, Double.isNaN(value) ? "nan" : "inf", false);
    }
    var exact = new BigDecimal(Math.abs(value));
    int digits = digits();
    String body =
        switch (notation) {
          case FIXED -> fixed(exact, digits);
          case SCIENTIFIC -> scientific(exact, digits);
          case SHORTEST -> shortest(exact, Math.max(digits, 1));
        };
    return pad(sign, body, true);
  }

  /**
   * Prints a float in fixed notation. Times a power of ten up to 10^12 it is an exact double, since
   * 24 bits and those of 5^12 make 52, so ordinary values need no long arithmetic.
   */
  byte[] fixedFloat(float value) {
    int decimals = digits();
    double scaled =
        decimals > MAX_EXACT_DECIMALS
            ? Double.NaN
            : Math.abs(value) * NumberSyntax.powerOfTen(decimals);
    if (flag != NO_FLAG || width > 0 || decimals == 0 || !(scaled < 0x1p62)) {
      return real(value, Notation.FIXED).getBytes(ISO_8859_1);
    }
    return NumberSyntax.decimal(
        Float.floatToRawIntBits(value) >>> 31, (long) Math.rint(scaled), decimals);
  }

  private int digits() {
    return precision < 0 ? 6 : precision;
  }

  private String fixed(BigDecimal value, int decimals) {
    String text = value.setScale(decimals, RoundingMode.HALF_EVEN).toPlainString();
    return decimals == 0 && flag == '#' ? text + "." : text;
  }

  private String scientific(BigDecimal value, int decimals) {
    BigDecimal rounded = round(value, decimals + 1);
    int exponent = exponent(rounded);
    return fixed(rounded.scaleByPowerOfTen(-exponent), decimals)
        + (exponent < 0 ? "e-" : "e+")
        + (Math.abs(exponent) < 10 ? "0" : "")
        + Math.abs(exponent);
  }

  private String shortest(BigDecimal value, int digits) {
    BigDecimal rounded = round(value, digits);
    int exponent = exponent(rounded);
    int shown = flag == '#' ? digits : rounded.stripTrailingZeros().precision();
    return exponent < -4 || exponent >= digits
        ? scientific(rounded, shown - 1)
        : fixed(rounded, Math.max(0, shown - 1 - exponent));
  }

  private static BigDecimal round(BigDecimal value, int digits) {
    return value.round(new MathContext(digits, RoundingMode.HALF_EVEN));
  }

  private static int exponent(BigDecimal value) {
    return value.precision() - value.scale() - 1;
  }

  private String sign(boolean negative) {
    return negative ? "-" : flag == '+' || flag == ' ' ? String.valueOf(flag) : "";
  }

  private String pad(String sign, String body, boolean zerosAllowed) {
    int missing = Math.max(0, width - sign.length() - body.length());
    if (flag == '-') {
      return sign + body + " ".repeat(missing);
    }
    return flag == '0' && zerosAllowed
        ? sign + "0".repeat(missing) + body
        : " ".repeat(missing) + sign + body;
  }
}
