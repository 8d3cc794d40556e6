package dev.millrace.kernel.linalg;

import static dev.millrace.host.Arguments.invalid;

/** The plane rotation that takes (x, y) to (length, 0). */
record Rotation(double cos, double sin, double length) {
  /** The QR iterations need two or three sweeps for a value; this many mean that they failed. */
  private static final int MAX_SWEEPS_PER_VALUE = 60;

  static Rotation of(double x, double y) {
    double squares = x * x + y * y;
    double length = Row.isSafe(squares) ? Math.sqrt(squares) : Math.hypot(x, y);
    return new Rotation(length == 0 ? 1 : x / length, length == 0 ? 0 : y / length, length);
  }

  /** Returns the eigenvalue of the symmetric matrix [[a, b], [b, c]] that is nearer to c. */
  static double wilkinsonShift(double a, double b, double c) {
    double half = (a - c) / 2;
    return b == 0 ? c : c - b * (b / (half + Math.copySign(Math.hypot(half, b), half)));
  }

  static void requireProgress(int sweeps, int size) {
    if (sweeps > (long) MAX_SWEEPS_PER_VALUE * size) {
      throw invalid("The decomposition of a matrix of size %d did not converge.", size);
    }
  }
}
