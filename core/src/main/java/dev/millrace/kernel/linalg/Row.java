package dev.millrace.kernel.linalg;

import dev.millrace.host.Complex;

/**
 * A real or complex vector in double precision. The inner loops of this package are all here, so
 * each algorithm is written once for both kinds, and always runs along contiguous memory.
 */
final class Row {
  private static final double[] NONE = {};

  private final double[] re;
  private final double[] im;
  private final boolean complex;

  Row(int length, boolean complex) {
    this.re = new double[length];
    this.im = complex ? new double[length] : NONE;
    this.complex = complex;
  }

  int length() {
    return re.length;
  }

  boolean isComplex() {
    return complex;
  }

  Complex get(int i) {
    return new Complex(re[i], complex ? im[i] : 0);
  }

  /** A real row drops the imaginary part. */
  void set(int i, Complex value) {
    re[i] = value.re();
    if (complex) {
      im[i] = value.im();
    }
  }

  double abs(int i) {
    return complex ? Math.hypot(re[i], im[i]) : Math.abs(re[i]);
  }

  /** Returns the Euclidean norm of the elements from {@code from} on, without overflowing. */
  double norm(int from) {
    double largest = 0;
    for (int i = from; i < re.length; i++) {
      largest = Math.max(largest, abs(i));
    }
    double sum = 0;
    for (int i = from; i < re.length && largest > 0; i++) {
      double scaled = abs(i) / largest;
      sum += scaled * scaled;
    }
    return largest * Math.sqrt(sum);
  }

  /** Returns the sum of {@code this[i] * conjugate(other[i])} over {@code [from, to)}. */
  Complex dot(Row other, int from, int to) {
    double real = dot(re, other.re, from, to);
    return complex
        ? new Complex(
            real + dot(im, other.im, from, to),
            dot(im, other.re, from, to) - dot(re, other.im, from, to))
        : new Complex(real, 0);
  }

  /** Keeps four sums, since a single one would wait for each addition in turn. */
  private static double dot(double[] a, double[] b, int from, int to) {
    double s0 = 0;
    double s1 = 0;
    double s2 = 0;
    double s3 = 0;
    int i = from;
    for (; i < to - 3; i += 4) {
      s0 += a[i] * b[i];
      s1 += a[i + 1] * b[i + 1];
      s2 += a[i + 2] * b[i + 2];
      s3 += a[i + 3] * b[i + 3];
    }
    for (; i < to; i++) {
      s0 += a[i] * b[i];
    }
    return s0 + s1 + s2 + s3;
  }

  /** Adds a multiple of another row to the elements from {@code from} on. */
  void add(Complex factor, Row other, int from) {
    add(re, factor.re(), other.re, from);
    if (complex) {
      add(re, -factor.im(), other.im, from);
      add(im, factor.re(), other.im, from);
      add(im, factor.im(), other.re, from);
    }
  }

  private static void add(double[] sum, double factor, double[] term, int from) {
    for (int i = from; i < sum.length; i++) {
      sum[i] += factor * term[i];
    }
  }

  void divide(Complex divisor) {
    for (int i = 0; i < re.length; i++) {
      set(i, get(i).divide(divisor));
    }
  }

  /** Replaces this row by {@code cos * this + sin * other}, and the other by its complement. */
  void rotate(Row other, double cos, double sin) {
    rotate(re, other.re, cos, sin);
    rotate(im, other.im, cos, sin);
  }

  private static void rotate(double[] a, double[] b, double cos, double sin) {
    for (int i = 0; i < a.length; i++) {
      double x = a[i];
      double y = b[i];
      a[i] = cos * x + sin * y;
      b[i] = cos * y - sin * x;
    }
  }

  Row conjugate() {
    var result = new Row(re.length, complex);
    System.arraycopy(re, 0, result.re, 0, re.length);
    add(result.im, -1, im, 0);
    return result;
  }
}
