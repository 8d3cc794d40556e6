package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Decodes uncompressed BMP. TensorFlow takes the stored bytes as they are, with no palette or bit
 * masks, so an image library would give other pixels.
 */
final class BmpDecoder {
  private static final int HEADER_BYTES = 32;

  private BmpDecoder() {}

  /** Returns [height, width, channels] of uint8; 0 channels means the file's own. */
  static HostTensor decode(byte[] file, int wanted) {
    require(file.length >= HEADER_BYTES, "The BMP file is cut short in its header.");
    ByteBuffer header = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
    int start = header.getInt(10);
    int width = header.getInt(18);
    boolean topDown = header.getInt(22) < 0;
    int height = Math.abs(header.getInt(22));
    int bits = header.getChar(28);
    require(
        bits == 8 || bits == 24 || bits == 32,
        "A BMP image must have 8, 24 or 32 bits in a pixel, but this has %d.",
        bits);
    int stored = bits / 8;
    int channels = wanted == 0 ? stored : wanted;
    require(channels != 1 || stored == 1, "A colour BMP image cannot be decoded to 1 channel.");
    ImageFormat.BMP.checkSize(width, height, file.length);
    int rowBytes = Math.ceilDiv(width * stored, 4) * 4;
    require(
        start >= 0 && start + (long) rowBytes * (height - 1) + (long) width * stored <= file.length,
        "The BMP file is cut short: %d bytes cannot hold %d by %d pixels.",
        file.length,
        width,
        height);
    HostTensor image = HostTensor.zeros(DType.UINT8, Shape.of(height, width, channels));
    for (int y = 0, to = 0; y < height; y++) {
      int at = start + (topDown ? y : height - 1 - y) * rowBytes;
      for (int x = 0; x < width; x++, at += stored) {
        for (int c = 0; c < channels; c++) {
          image.bytes()[to++] = channel(file, at, stored, c);
        }
      }
    }
    return image;
  }

  /** Pixels are stored as gray, or as blue, green, red and perhaps alpha. */
  private static byte channel(byte[] file, int pixel, int stored, int channel) {
    if (channel == 3) {
      return stored == 4 ? file[pixel + 3] : (byte) 255;
    }
    return file[stored == 1 ? pixel : pixel + 2 - channel];
  }
}
