package dev.millrace.cli.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.stream.IntStream;

/**
 * Spells numbers as TensorFlow Serving does: in C's {@code %g} form with six digits if those
 * identify the number, and else with enough. A whole number ends in ".0".
 */
public final class PrintfDecimal {
  private static final int FEW_DIGITS = 6;
  private static final int FLOAT_DIGITS = 9;
  private static final int DOUBLE_DIGITS = 17;
  private static final int MAX_EXACT_POWER = 22;
  private static final int MIN_PLAIN_EXPONENT = -4;
  private static final double[] POWERS =
      IntStream.range(0, 60).mapToDouble(power -> Double.parseDouble("1e" + power)).toArray();

  private final char[] digits = new char[20];
  private final char[] text = new char[32];
  private int length;

  public void write(JsonGenerator json, float value) throws IOException {
    if (!Float.isFinite(value)) {
      json.writeNumber(value);
      return;
    }
    double size = Math.abs(value);
    int exponent = size == 0 ? 0 : (int) Math.floor(Math.log10(size));
    int scale = FEW_DIGITS - 1 - exponent;
    long rounded = (long) Math.rint(scaled(size, scale));
    int precision = FEW_DIGITS;
    if (!isSpelling(rounded, scale, (float) size)) {
      // Nine digits identify a float with much more room than this product's rounding takes.
      precision = FLOAT_DIGITS;
      scale = FLOAT_DIGITS - 1 - exponent;
      rounded = (long) Math.rint(scaled(size, scale));
    }
    write(json, Float.floatToRawIntBits(value) < 0, rounded, scale, precision);
  }

  void write(JsonGenerator json, double value) throws IOException {
    if (!Double.isFinite(value)) {
      json.writeNumber(value);
      return;
    }
    BigDecimal shortest =
        new BigDecimal(NumberOutput.toString(Math.abs(value), true)).stripTrailingZeros();
    write(
        json,
        Double.doubleToRawLongBits(value) < 0,
        shortest.unscaledValue().longValueExact(),
        shortest.scale(),
        shortest.precision() <= FEW_DIGITS ? FEW_DIGITS : DOUBLE_DIGITS);
  }

  private static double scaled(double value, int power) {
    return power < 0 ? value / POWERS[-power] : value * POWERS[power];
  }

  private static boolean isSpelling(long unscaled, int scale, float value) {
    return (float) scaled((double) unscaled, -scale) == value
        && (Math.abs(scale) <= MAX_EXACT_POWER
            || (float) Double.parseDouble(unscaled + "e" + -scale) == value);
  }

  /** Writes {@code unscaled / 10^scale}. */
  private void write(
      JsonGenerator json, boolean isNegative, long unscaled, int scale, int precision)
      throws IOException {
    int count = NumberOutput.outputLong(unscaled, digits, 0);
    int exponent = unscaled == 0 ? 0 : count - 1 - scale;
    while (count > 1 && digits[count - 1] == '0') {
      count--;
    }
    length = 0;
    if (isNegative) {
      text[length++] = '-';
    }
    if (exponent < MIN_PLAIN_EXPONENT || exponent >= precision) {
      scientific(count, exponent);
    } else {
      plain(count, exponent);
    }
    json.writeNumber(text, 0, length);
  }

  private void scientific(int count, int exponent) {
    for (int i = 0; i < count; i++) {
      if (i == 1) {
        text[length++] = '.';
      }
      text[length++] = digits[i];
    }
    text[length++] = 'e';
    text[length++] = exponent < 0 ? '-' : '+';
    if (Math.abs(exponent) < 10) {
      text[length++] = '0';
    }
    length = NumberOutput.outputInt(Math.abs(exponent), text, length);
  }

  private void plain(int count, int exponent) {
    // Digit i stands for 10^(exponent - i), and there is at least one on each side of the point.
    int end = Math.max(count, exponent + 2);
    for (int i = Math.min(0, exponent); i < end; i++) {
      text[length++] = i >= 0 && i < count ? digits[i] : '0';
      if (i == exponent) {
        text[length++] = '.';
      }
    }
  }
}
