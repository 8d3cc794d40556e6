package dev.millrace.format;

import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** CRC-32C as TensorFlow's files store it: rotated and offset, so that it can itself be summed. */
public final class MaskedCrc {
  private static final int DELTA = 0xa282ead8;

  private MaskedCrc() {}

  public static int of(Checksum crc) {
    return Integer.rotateRight((int) crc.getValue(), 15) + DELTA;
  }

  public static int of(byte[] bytes, int offset, int length) {
    var crc = new CRC32C();
    crc.update(bytes, offset, length);
    return of(crc);
  }
}
