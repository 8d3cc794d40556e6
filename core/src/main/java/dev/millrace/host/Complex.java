package dev.millrace.host;

/** A complex number. A complex64 element is stored as a {@code long}: see {@link #toBits}. */
public record Complex(double re, double im) {
  public static final Complex ZERO = new Complex(0, 0);
  public static final Complex ONE = new Complex(1, 0);

  /** Unpacks a complex64 element. */
  public static Complex ofBits(long bits) {
    return new Complex(Float.intBitsToFloat((int) bits), Float.intBitsToFloat((int) (bits >> 32)));
  }

  /** Packs a complex64 element with the real part in the low half, as little-endian files do. */
  public static long toBits(float re, float im) {
    return ((long) Float.floatToRawIntBits(im) << 32)
        | Integer.toUnsignedLong(Float.floatToRawIntBits(re));
  }

  public Complex add(Complex other) {
    return new Complex(re + other.re, im + other.im);
  }

  public Complex subtract(Complex other) {
    return new Complex(re - other.re, im - other.im);
  }

  public Complex multiply(Complex other) {
    return new Complex(re * other.re - im * other.im, re * other.im + im * other.re);
  }

  public Complex multiply(double factor) {
    return new Complex(re * factor, im * factor);
  }

  /** Divides by Smith's method, which does not overflow on the way. */
  public Complex divide(Complex other) {
    if (other.im == 0) {
      return new Complex(re / other.re, im / other.re);
    }
    if (Math.abs(other.re) >= Math.abs(other.im)) {
      double ratio = other.im / other.re;
      double scale = other.re + other.im * ratio;
      return new Complex((re + im * ratio) / scale, (im - re * ratio) / scale);
    }
    double ratio = other.re / other.im;
    double scale = other.re * ratio + other.im;
    return new Complex((re * ratio + im) / scale, (im * ratio - re) / scale);
  }

  public Complex negate() {
    return new Complex(-re, -im);
  }

  public Complex conjugate() {
    return new Complex(re, -im);
  }

  public double abs() {
    return Math.hypot(re, im);
  }
}
