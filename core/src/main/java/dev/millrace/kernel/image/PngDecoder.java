package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.awt.image.BufferedImage;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/** Decodes PNG, and converts channels and depths the way that TensorFlow has libpng do it. */
final class PngDecoder {
  private static final int HEADER_END = 33;
  private static final int PALETTE = 3;
  private static final int HAS_COLOR = 2;
  private static final int HAS_ALPHA = 4;

  /** Deflate expands at most 1032 times, and a pixel takes at least one bit. */
  private static final long MAX_PIXELS_PER_BYTE = 1032 * 8;

  private final int depth;
  private final int colorType;
  private final ByteBuffer transparency;
  private final BufferedImage image;

  private PngDecoder(byte[] file) {
    require(file.length >= HEADER_END, "The PNG file is cut short in its header.");
    ByteBuffer bytes = ByteBuffer.wrap(file);
    ImageFormat.PNG.checkSize(
        bytes.getInt(16), bytes.getInt(20), MAX_PIXELS_PER_BYTE * file.length);
    depth = file[24];
    colorType = file[25];
    transparency = checkChunks(file);
    image = ImageFormat.PNG.read(file, reader -> reader.read(0));
  }

  /** Returns [height, width, channels] of uint8 or uint16; 0 channels means the file's own. */
  static HostTensor decode(byte[] file, int channels, DType dtype) {
    var png = new PngDecoder(file);
    return png.convert(channels == 0 ? png.ownChannels() : channels, dtype);
  }

  /** Verifies the checksums, which the JDK does not, and returns the tRNS chunk or nothing. */
  private static ByteBuffer checkChunks(byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    ByteBuffer transparency = ByteBuffer.allocate(0);
    for (int at = 8; ; ) {
      int room = file.limit() - at - 12;
      int length = room < 0 ? -1 : file.getInt(at);
      require(length >= 0 && length <= room, "The PNG file is cut short at byte %d.", at);
      String type = new String(bytes, at + 4, 4, ISO_8859_1);
      if (type.equals("IEND")) {
        return transparency;
      } else if (type.equals("tRNS")) {
        transparency = file.slice(at + 8, length);
      } else if (Character.isUpperCase(type.charAt(0))) {
        var checksum = new CRC32();
        checksum.update(bytes, at + 4, length + 4);
        require(
            (int) checksum.getValue() == file.getInt(at + 8 + length),
            "The PNG file is damaged: the chunk at byte %d has a wrong checksum.",
            at);
      }
      at += length + 12;
    }
  }

  private int colors() {
    return (colorType & HAS_COLOR) != 0 ? 3 : 1;
  }

  private int ownChannels() {
    boolean alpha =
        colorType == PALETTE ? transparency.hasRemaining() : (colorType & HAS_ALPHA) != 0;
    return colors() + (alpha ? 1 : 0);
  }

  private HostTensor convert(int channels, DType dtype) {
    Raster raster = image.getRaster();
    int width = raster.getWidth();
    HostTensor out = HostTensor.zeros(dtype, Shape.of(raster.getHeight(), width, channels));
    int[] samples = new int[width * raster.getNumBands()];
    int[] pixel = new int[4];
    for (int y = 0, at = 0; y < raster.getHeight(); y++) {
      raster.getPixels(0, y, width, 1, samples);
      for (int x = 0; x < width; x++) {
        expand(samples, x * raster.getNumBands(), pixel);
        if (channels < 3) {
          pixel[0] = gray(pixel);
          pixel[1] = pixel[3];
        }
        for (int c = 0; c < channels; c++) {
          if (dtype == DType.UINT8) {
            out.bytes()[at++] = (byte) (depth == 16 ? pixel[c] >> 8 : pixel[c]);
          } else {
            out.shorts()[at++] = (short) (depth == 16 ? pixel[c] : pixel[c] * 257);
          }
        }
      }
    }
    return out;
  }

  /** Reads one pixel as red, green, blue and alpha, of 16 bits in a 16-bit file and else of 8. */
  private void expand(int[] samples, int at, int[] pixel) {
    int colors = colors();
    if (image.getColorModel() instanceof IndexColorModel palette) {
      int argb = palette.getRGB(samples[at]);
      pixel[0] = (argb >> 16) & 0xff;
      pixel[1] = (argb >> 8) & 0xff;
      pixel[2] = argb & 0xff;
      pixel[3] = argb >>> 24;
    } else {
      for (int c = 0; c < 3; c++) {
        pixel[c] = samples[colors == 3 ? at + c : at];
      }
    }
    if ((colorType & HAS_ALPHA) != 0) {
      pixel[3] = samples[at + colors];
    } else if (!transparency.hasRemaining()) {
      pixel[3] = (1 << depth) - 1; // Not 255 at depths below 8, in TensorFlow either.
    } else if (colorType != PALETTE) {
      pixel[3] = isTransparent(pixel) ? 0 : fullScale();
    }
  }

  private int fullScale() {
    return depth == 16 ? 0xffff : 0xff;
  }

  private boolean isTransparent(int[] pixel) {
    boolean matches = transparency.limit() == 2 * colors();
    for (int c = 0; matches && c < colors(); c++) {
      matches = pixel[c] == transparency.getChar(2 * c) * (fullScale() / ((1 << depth) - 1));
    }
    return matches;
  }

  /** The weights 0.299, 0.587 and 0.114 in 15 bits. libpng rounds only 16-bit results. */
  private int gray(int[] pixel) {
    return (9797 * pixel[0] + 19234 * pixel[1] + 3737 * pixel[2] + (depth == 16 ? 16384 : 0))
        >>> 15;
  }
}
