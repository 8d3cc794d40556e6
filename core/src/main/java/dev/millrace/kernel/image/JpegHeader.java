package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import java.nio.ByteBuffer;

/** What the markers at the start of a JPEG file say about its pixels. */
record JpegHeader(int height, int width, int components, boolean isLumaChroma, boolean isAdobe) {
  private static final int JFIF = 0xe0;
  private static final int ADOBE = 0xee;
  private static final int START_OF_SCAN = 0xda;

  static JpegHeader read(byte[] file) {
    require(ImageFormat.of(file) == ImageFormat.JPEG, "The image is not a JPEG.");
    ByteBuffer frame = ByteBuffer.allocate(0);
    boolean jfif = false;
    int transform = -1;
    for (int at = 2; at + 4 <= file.length; ) {
      int marker = file[at + 1] & 0xff;
      if (file[at] != -1 || marker == 0xff || marker == 0) {
        at++; // Padding between segments.
        continue;
      }
      int length = ByteBuffer.wrap(file).getChar(at + 2) - 2;
      if (marker == START_OF_SCAN || length < 0 || length > file.length - at - 4) {
        break;
      }
      ByteBuffer segment = ByteBuffer.wrap(file).slice(at + 4, length);
      jfif |= marker == JFIF;
      if (marker == ADOBE && length >= 12) {
        transform = segment.get(11);
      } else if (isFrame(marker) && !frame.hasRemaining()) {
        frame = segment;
      }
      at += 4 + length;
    }
    require(frame.limit() >= 9, "The JPEG file is cut short or damaged: it has no frame header.");
    int components = frame.get(5);
    boolean namedRgb = frame.get(6) == 'R';
    boolean lumaChroma =
        components == 4 ? transform > 0 : jfif || (transform < 0 ? !namedRgb : transform > 0);
    return new JpegHeader(
        frame.getChar(1), frame.getChar(3), components, lumaChroma, transform >= 0);
  }

  /** The markers C0 to CF start frames, except for three that hold tables. */
  private static boolean isFrame(int marker) {
    return marker >> 4 == 0xc && (marker == 0xc0 || marker % 4 != 0);
  }
}
