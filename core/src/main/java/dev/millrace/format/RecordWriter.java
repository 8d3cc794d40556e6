package dev.millrace.format;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Writes TFRecord framing: for each record its length, a checksum of the length, its bytes, and a
 * checksum of those. For a compressed file, give it a compressing stream. One thread uses it at a
 * time.
 */
public final class RecordWriter {
  static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;
  static final int FOOTER_BYTES = Integer.BYTES;

  private final OutputStream out;
  private final ByteBuffer frame = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);

  /** Writes to a stream, which the caller buffers, flushes and closes. */
  public RecordWriter(OutputStream out) {
    this.out = out;
  }

  public void write(byte[] record) throws IOException {
    frame.putLong(0, record.length).putInt(Long.BYTES, MaskedCrc.of(frame.array(), 0, Long.BYTES));
    out.write(frame.array());
    out.write(record);
    frame.putInt(0, MaskedCrc.of(record, 0, record.length));
    out.write(frame.array(), 0, FOOTER_BYTES);
  }
}
