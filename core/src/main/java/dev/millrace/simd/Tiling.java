package dev.millrace.simd;

/** The sizes into which products are cut, which follow from the processor's vectors. */
final class Tiling {
  /** Floats in a vector; one where there are only plain loops. */
  static final int LANES = VectorSupport.enabled() ? VectorSupport.floatLanes() : 1;

  static final int WIDEST_PANEL = 512;

  private static final boolean HAS_32_REGISTERS =
      LANES == 16 || System.getProperty("os.arch").equals("aarch64");

  private Tiling() {}

  /** Rounds up to whole vectors. */
  static int padded(int width) {
    return (width + LANES - 1) & -LANES;
  }

  /**
   * How many of B's remaining columns go in the next panel. Narrow panels come first, which leaves
   * a ragged last vector a neighbour to overlap.
   */
  static int panelWidth(int remaining) {
    if (LANES == 1) {
      return Math.ceilDiv(remaining, Math.ceilDiv(remaining, WIDEST_PANEL));
    }
    int vectors = Math.ceilDiv(remaining, LANES);
    int taken = vectors % 2 == 1 ? 1 : vectors % 4 == 0 && HAS_32_REGISTERS ? 4 : 2;
    return Math.min(remaining, taken * LANES);
  }

  /** The rows that the micro-kernel for a panel of this width does at once. */
  static int height(int width) {
    return width > 2 * LANES ? 4 : width > LANES ? 5 : 8;
  }
}
