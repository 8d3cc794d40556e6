package dev.millrace.simd;

/** A function of float32 and boolean elements that can run as a loop. */
public interface ElementFunction {
  /**
   * Returns the loop for one mix of ranges and single values.
   *
   * @param uniform has bit {@code i} set if input {@code i} is one float for all elements
   */
  Loop loop(int uniform);
}
