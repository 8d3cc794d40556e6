package dev.millrace.kernel.linalg;

import dev.millrace.cpu.linalg.DoubleRows;
import dev.millrace.host.Complex;

/**
 * A real or complex vector in double precision, which may be a view of a {@link Matrix}. These two
 * classes hide which kind it is, so that each algorithm is written once for both.
 */
final class Row {
  /** The imaginary parts of what is real. */
  static final double[] NONE = {};

  final double[] re;
  final double[] im;
  final int start;
  private final int length;
  private final boolean complex;

  Row(int length, boolean complex) {
    this(new double[length], complex ? new double[length] : NONE, 0, length, complex);
  }

  Row(double[] re, double[] im, int start, int length, boolean complex) {
    this.re = re;
    this.im = im;
    this.start = start;
    this.length = length;
    this.complex = complex;
  }

  /** Tells whether a sum of squares has lost nothing to overflow or underflow. */
  static boolean isSafe(double squares) {
    return squares > 0x1p-900 && squares < 0x1p900;
  }

  int length() {
    return length;
  }

  boolean isComplex() {
    return complex;
  }

  /** Returns a view of the elements from {@code from} on. */
  Row from(int from) {
    return new Row(re, im, start + from, length - from, complex);
  }

  Complex get(int i) {
    return new Complex(re[start + i], complex ? im[start + i] : 0);
  }

  /** A real row drops the imaginary part. */
  void set(int i, Complex value) {
    re[start + i] = value.re();
    if (complex) {
      im[start + i] = value.im();
    }
  }

  double abs(int i) {
    return complex ? Math.hypot(re[start + i], im[start + i]) : Math.abs(re[start + i]);
  }

  /** Returns where the first of the largest magnitudes is, from {@code from} on. */
  int largest(int from) {
    int best = from;
    double most = abs(from);
    for (int i = from + 1; i < length; i++) {
      if (abs(i) > most) {
        most = abs(i);
        best = i;
      }
    }
    return best;
  }

  /** Returns the Euclidean norm of the elements from {@code from} on, without overflowing. */
  double norm(int from) {
    double squares = dot(this, from, length).re();
    if (isSafe(squares)) {
      return Math.sqrt(squares);
    }
    double largest = 0;
    for (int i = from; i < length; i++) {
      largest = Math.max(largest, abs(i));
    }
    double sum = 0;
    for (int i = from; i < length && largest > 0; i++) {
      double scaled = abs(i) / largest;
      sum += scaled * scaled;
    }
    return largest * Math.sqrt(sum);
  }

  /** Returns the sum of {@code this[i] * conjugate(other[i])} over {@code [from, to)}. */
  Complex dot(Row other, int from, int to) {
    int x = start + from;
    int y = other.start + from;
    int count = to - from;
    double real = DoubleRows.dot(re, x, other.re, y, count);
    double imaginary = 0;
    if (complex) {
      real += DoubleRows.dot(im, x, other.im, y, count);
      imaginary =
          DoubleRows.dot(im, x, other.re, y, count) - DoubleRows.dot(re, x, other.im, y, count);
    }
    return new Complex(real, imaginary);
  }

  /** Adds a multiple of another row to the elements from {@code from} on. */
  void add(Complex factor, Row other, int from) {
    int y = start + from;
    int x = other.start + from;
    int count = length - from;
    DoubleRows.add(re, y, factor.re(), other.re, x, count);
    if (complex) {
      DoubleRows.add(re, y, -factor.im(), other.im, x, count);
      DoubleRows.add(im, y, factor.re(), other.im, x, count);
      DoubleRows.add(im, y, factor.im(), other.re, x, count);
    }
  }

  /** Adds {@code sign} times the rows of a matrix, each multiplied by its weight. */
  void addRows(double sign, Row weights, Matrix rows) {
    addRows(sign, weights, rows, 0, rows.height());
  }

  /** Adds only {@code count} rows, of which the {@code first} has the first weight. */
  void addRows(double sign, Row weights, Matrix rows, int first, int count) {
    int w = weights.start;
    int step = rows.stride;
    int x = rows.start + first * step;
    DoubleRows.addRows(re, start, length, sign, weights.re, w, rows.re, x, step, count);
    if (complex) {
      DoubleRows.addRows(re, start, length, -sign, weights.im, w, rows.im, x, step, count);
      DoubleRows.addRows(im, start, length, sign, weights.re, w, rows.im, x, step, count);
      DoubleRows.addRows(im, start, length, sign, weights.im, w, rows.re, x, step, count);
    }
  }

  void divide(Complex divisor) {
    if (divisor.im() != 0) {
      for (int i = 0; i < length; i++) {
        set(i, get(i).divide(divisor));
      }
      return;
    }
    DoubleRows.divide(re, start, length, divisor.re());
    if (complex) {
      DoubleRows.divide(im, start, length, divisor.re());
    }
  }

  /** Returns a multiple of this row. */
  Row times(Complex factor) {
    var product = new Row(length, complex);
    product.add(factor, this, 0);
    return product;
  }

  void copyFrom(Row other) {
    System.arraycopy(other.re, other.start, re, start, length);
    if (complex) {
      System.arraycopy(other.im, other.start, im, start, length);
    }
  }

  /** Returns the conjugate, which for a real row is the row itself. */
  Row conjugate() {
    if (!complex) {
      return this;
    }
    var result = new Row(length, true);
    System.arraycopy(re, start, result.re, 0, length);
    DoubleRows.add(result.im, 0, -1, im, start, length);
    return result;
  }
}
