package dev.millrace.simd;

/**
 * The right operand of a product or the filter of a convolution, as it is or prepared for reuse.
 */
public final class Weights {
  final float[] values;
  final boolean packed;

  Weights(float[] values, boolean packed) {
    this.values = values;
    this.packed = packed;
  }

  /** An operand that is used once, so that packing all of it ahead may not pay. */
  public static Weights of(float[] values) {
    return new Weights(values, false);
  }
}
