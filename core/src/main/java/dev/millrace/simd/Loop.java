package dev.millrace.simd;

/**
 * An element-wise loop. An operand is a {@code float[]} or {@code boolean[]} and an offset into it.
 * Of a uniform operand the array is ignored, and the offset carries the value: see {@link
 * #uniform}. A subclass overrides at least one {@code run} method.
 */
public abstract class Loop {
  Loop() {}

  /** Returns what to pass as the offset of a uniform operand. */
  public static int uniform(float value) {
    return Float.floatToRawIntBits(value);
  }

  /** Runs the loop of one {@link FloatOp}. Operands beyond its arity are ignored. */
  public void run(
      Object x, int xAt, Object y, int yAt, Object z, int zAt, Object out, int outAt, int count) {
    throw new IllegalStateException("The loop of a chain takes its operands in arrays.");
  }

  /** Runs the loop on its inputs followed by its outputs. It may change the offsets. */
  public void run(Object[] arrays, int[] offsets, int count) {
    int out = arrays.length - 1;
    int z = Math.min(2, out);
    run(
        arrays[0],
        offsets[0],
        arrays[1],
        offsets[1],
        arrays[z],
        offsets[z],
        arrays[out],
        offsets[out],
        count);
  }
}
