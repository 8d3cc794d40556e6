package dev.millrace.format.jpeg;

import static dev.millrace.format.jpeg.ScanEncoder.FIRST_AC_TABLE;

/** Writes a scan: its Huffman tables, its header and its data. */
final class ScanWriter implements ScanEncoder.Sink {
  private static final int TABLES = 4;

  private final JpegOutput out;

  /** For each table, the word of each symbol, as 256 * bits + length; empty until it is written. */
  private final int[][] words = new int[TABLES][0];

  private ScanWriter(JpegOutput out) {
    this.out = out;
  }

  /** Counts the symbols of a scan. */
  private static final class Census implements ScanEncoder.Sink {
    final long[][] frequencies = new long[TABLES][256];

    @Override
    public void symbol(int table, int symbol, int value, int bits) {
      frequencies[table][symbol]++;
    }

    @Override
    public void bit(int value) {}
  }

  static void write(
      Frame frame, Scan scan, CoefficientSource source, boolean optimizesCodes, JpegOutput out) {
    var census = new Census();
    if (optimizesCodes) {
      encode(frame, scan, source, census);
    }
    var writer = new ScanWriter(out);
    for (Scan.Part part : scan.parts()) {
      boolean[] isUsed = {scan.first() == 0 && !scan.isRefinement(), scan.last() > 0};
      int[] tables = {part.dcTable(), FIRST_AC_TABLE + part.acTable()};
      for (int i = 0; i < tables.length; i++) {
        int table = tables[i];
        if (isUsed[i] && writer.words[table].length == 0) {
          writer.define(
              table, optimizesCodes ? OptimalCode.of(census.frequencies[table]) : standard(table));
        }
      }
    }
    writer.writeHeader(scan);
    out.startBits();
    encode(frame, scan, source, writer);
    out.endBits();
  }

  private static HuffmanCode standard(int table) {
    return table < FIRST_AC_TABLE
        ? HuffmanCode.STANDARD_DC.get(table)
        : HuffmanCode.STANDARD_AC.get(table - FIRST_AC_TABLE);
  }

  private static void encode(
      Frame frame, Scan scan, CoefficientSource source, ScanEncoder.Sink sink) {
    var encoder = new ScanEncoder(frame, scan, sink);
    for (int band = 0; band < frame.bands(); band++) {
      encoder.walk(source.holding(band), band);
    }
    encoder.finish();
  }

  private void define(int table, HuffmanCode code) {
    out.startSegment(Marker.HUFFMAN_TABLES, 1 + code.counts().length + code.symbols().length);
    out.writeByte(table < FIRST_AC_TABLE ? table : 0x10 | (table - FIRST_AC_TABLE));
    out.writeBytes(code.counts());
    out.writeBytes(code.symbols());
    int[] inOrder = code.words();
    words[table] = new int[256];
    for (int i = 0; i < inOrder.length; i++) {
      words[table][code.symbol(i)] = inOrder[i];
    }
  }

  private void writeHeader(Scan scan) {
    out.startSegment(Marker.START_OF_SCAN, 4 + 2 * scan.parts().size());
    out.writeByte(scan.parts().size());
    for (Scan.Part part : scan.parts()) {
      out.writeByte(part.component().id());
      out.writeByte(part.dcTable() << 4 | part.acTable());
    }
    out.writeByte(scan.first());
    out.writeByte(scan.last());
    out.writeByte(scan.previousLowBit() << 4 | scan.lowBit());
  }

  @Override
  public void symbol(int table, int symbol, int value, int bits) {
    int word = words[table][symbol];
    out.writeBits((word >> 8) << bits | (value & ((1 << bits) - 1)), (word & 0xff) + bits);
  }

  @Override
  public void coefficients(int table, short[] values, int at, long set, int before) {
    long left = out.writeCoefficients(words[table], values, at, set, before);
    if (left != 0) {
      int last = Math.max(before, 63 - Long.numberOfLeadingZeros(set ^ left));
      ScanEncoder.Sink.super.coefficients(table, values, at, left, last);
    }
  }

  @Override
  public void bit(int value) {
    out.writeBits(value, 1);
  }
}
