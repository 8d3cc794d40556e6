package dev.millrace.format.jpeg;

import java.util.Arrays;

/** The quantized DCT coefficients of a whole frame, or of one band of it after another. */
final class Coefficients {
  /**
   * A row of blocks.
   *
   * @param values 64 for each block, row by row
   * @param nonzero for each block, a bit for each AC coefficient in zigzag order that is not 0; of
   *     the decoders only {@link ProgressiveDecoder} keeps it
   */
  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  record Row(short[] values, long[] nonzero) {}

  private final Row[][] rows;

  Coefficients(Frame frame, int bands) {
    rows = new Row[frame.components().size()][];
    for (Component component : frame.components()) {
      int blocks = frame.mcusAcross() * component.across();
      Row[] own = new Row[bands * component.down()];
      for (int y = 0; y < own.length; y++) {
        own[y] = new Row(new short[64 * blocks], new long[blocks]);
      }
      rows[component.index()] = own;
    }
  }

  /** Returns how much memory this many bands take. */
  static long bytes(Frame frame, int bands) {
    long blocksInMcu = 0;
    for (Component component : frame.components()) {
      blocksInMcu += (long) component.across() * component.down();
    }
    return blocksInMcu * frame.mcusAcross() * bands * (64 * Short.BYTES + Long.BYTES);
  }

  Row row(Component component, int y) {
    Row[] own = rows[component.index()];
    return own[y % own.length];
  }

  void clear() {
    for (Row[] own : rows) {
      for (Row row : own) {
        Arrays.fill(row.values(), (short) 0);
      }
    }
  }
}
