package dev.millrace.cpu.product;

import dev.millrace.cpu.jit.VectorSupport;

/** The sizes into which products are cut, which follow from the processor's vectors. */
public final class Tiling {
  /** Floats in a vector; one where there are only plain loops. */
  public static final int LANES = VectorSupport.enabled() ? VectorSupport.floatLanes() : 1;

  static final int WIDEST_PANEL = LANES == 1 ? PlainRows.LENGTH : 4 * LANES;

  private static final boolean HAS_32_REGISTERS =
      LANES == 16 || System.getProperty("os.arch").equals("aarch64");

  /**
   * A few tiles' worth of rows, which the usual height for every width divides. Plain loops may run
   * down the rows, and so want many.
   */
  static final int ROW_UNIT = LANES == 1 ? 200 : HAS_32_REGISTERS ? 48 : 40;

  private Tiling() {}

  /**
   * Tells whether an A with these columns is worth copying, to be multiplied by a B of this width.
   * Reading scattered values in place takes a bounds check for each, in each panel; a copy pays
   * from four panels on. A transpose is slower to copy, which only small tiles make up for.
   */
  static boolean gainsFromGathering(Axis columns, int width) {
    if (columns.isContiguous() || LANES == 1) {
      return false;
    }
    return HAS_32_REGISTERS ? columns.run() > 1 && width >= 16 * LANES : width >= 8 * LANES;
  }

  /** Tells whether a tile of four vectors fits the registers. */
  static boolean hasWideTiles() {
    return HAS_32_REGISTERS;
  }

  /** Rounds up to whole vectors. */
  public static int padded(int width) {
    return (width + LANES - 1) & -LANES;
  }

  /**
   * How many of B's remaining columns go in the next panel. Narrow panels come first, which leaves
   * a ragged last vector a neighbour to overlap.
   */
  static int panelWidth(int remaining) {
    if (LANES == 1) {
      return PlainRows.share(remaining, WIDEST_PANEL);
    }
    int vectors = Math.ceilDiv(remaining, LANES);
    int taken = vectors % 2 == 1 ? 1 : vectors % 4 == 0 && HAS_32_REGISTERS ? 4 : 2;
    return Math.min(remaining, taken * LANES);
  }

  /**
   * The rows that the usual micro-kernel for a panel of this width does at once. Five by two is the
   * largest tile that C2 reliably fits in 16 registers.
   */
  static int height(int width) {
    return width > 2 * LANES ? 6 : width > LANES && !HAS_32_REGISTERS ? 5 : 8;
  }

  /** The height of the other micro-kernel for this width; the usual one if there is no other. */
  static int lowHeight(int width) {
    return width <= LANES ? height(width) : height(width) == 8 ? 5 : 4;
  }

  /** How many of a panel's tiles can be low, so that fewer rows are done twice in as many tiles. */
  static int lowTiles(int width, int rows) {
    int usual = height(width);
    int spared = usual - lowHeight(width);
    int tiles = Math.ceilDiv(rows, usual);
    return spared == 0 ? 0 : Math.min(tiles, (tiles * usual - rows) / spared);
  }
}
