package dev.millrace.format.jpeg.dct;

/** The order in which a file lists the 64 coefficients of a block. */
public final class ZigZag {
  /** A run in a damaged file can pass the last coefficient by up to 16, and then lands on it. */
  private static final byte[] POSITIONS = new byte[128];

  static {
    int k = 0;
    for (int diagonal = 0; diagonal < 15; diagonal++) {
      for (int step = Math.max(0, diagonal - 7); step <= Math.min(diagonal, 7); step++) {
        int row = diagonal % 2 == 1 ? step : diagonal - step;
        POSITIONS[k++] = (byte) (8 * row + diagonal - row);
      }
    }
    while (k < POSITIONS.length) {
      POSITIONS[k++] = 63;
    }
  }

  private ZigZag() {}

  /** Returns 8 * row + column of the {@code k}th coefficient. */
  public static int position(int k) {
    return POSITIONS[k & 127];
  }
}
