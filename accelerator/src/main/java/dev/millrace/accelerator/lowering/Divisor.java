package dev.millrace.accelerator.lowering;

/**
 * The {@code Divisor} struct of {@code common.h}. A GPU takes some twenty instructions to divide,
 * but three to multiply by a reciprocal that is rounded up, as Granlund and Montgomery showed.
 */
final class Divisor {
  static final int WORDS = 3;

  private Divisor() {}

  /** Encodes a positive number. */
  static int[] of(int value) {
    int shift = Integer.SIZE - Integer.numberOfLeadingZeros(value - 1);
    long multiplier = (((1L << shift) - value) << Integer.SIZE) / value + 1;
    return new int[] {value, (int) multiplier, shift};
  }
}
