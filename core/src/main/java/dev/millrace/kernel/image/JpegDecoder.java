package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.awt.image.Raster;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Decodes JPEG. Colours are converted here, since the JDK would apply an embedded colour profile
 * and TensorFlow does not. The JDK always uses the accurate integer DCT and smooth upsampling of
 * chroma, so with other settings TensorFlow's pixels differ slightly.
 *
 * @param ratio by how much to shrink the image, by averaging
 * @param recoverTruncated whether to accept a file that ends early
 */
record JpegDecoder(int ratio, boolean recoverTruncated) {
  /** A block of 64 pixels takes at least one bit. */
  private static final long MAX_PIXELS_PER_BYTE = 64 * 8;

  static JpegDecoder of(Attributes attrs) {
    if (!attrs.has("ratio")) {
      return new JpegDecoder(1, false);
    }
    int ratio = attrs.getInt("ratio");
    require(List.of(1, 2, 4, 8).contains(ratio), "ratio must be 1, 2, 4 or 8, not %d.", ratio);
    String method = attrs.getString("dct_method");
    require(
        List.of("", "INTEGER_FAST", "INTEGER_ACCURATE").contains(method),
        "dct_method must be '', 'INTEGER_FAST' or 'INTEGER_ACCURATE', not '%s'.",
        method);
    return new JpegDecoder(ratio, attrs.getBoolean("try_recover_truncated"));
  }

  /** Returns [height, width, channels] of uint8; 0 channels means the file's own. */
  HostTensor decode(byte[] file, int wanted) {
    JpegHeader header = JpegHeader.read(file);
    int components = header.components();
    require(
        components == 1 || components == 3 || components == 4,
        "The JPEG image has %d components, but must have 1, 3 or 4.",
        components);
    int channels = wanted == 0 ? Math.min(components, 3) : wanted;
    require(
        channels == 3 || (channels == 1 && components < 4),
        "A JPEG image of %d components cannot be decoded to %d channels.",
        components,
        channels);
    ImageFormat.JPEG.checkSize(
        header.width(),
        header.height(),
        recoverTruncated ? Long.MAX_VALUE : MAX_PIXELS_PER_BYTE * file.length);
    HostTensor image = convert(readComponents(file), header, channels);
    return ratio == 1 ? image : shrink(image);
  }

  private Raster readComponents(byte[] file) {
    require(
        recoverTruncated || hasEnd(file),
        "The JPEG file is cut short; try_recover_truncated decodes what there is of it.");
    return ImageFormat.JPEG.read(file, reader -> reader.readRaster(0, null));
  }

  /** Tells whether an end marker follows the last scan. Neither marker can occur inside a scan. */
  private static boolean hasEnd(byte[] file) {
    int at = 2;
    while (at + 1 < file.length) {
      int marker = file[at] == -1 ? file[at + 1] & 0xff : 0;
      if (marker == 0xd9) {
        return true;
      }
      boolean hasLength = marker >= 0xc0 && marker != 0xff && (marker < 0xd0 || marker > 0xd8);
      at += hasLength && at + 3 < file.length ? 2 + ByteBuffer.wrap(file).getChar(at + 2) : 1;
    }
    return false;
  }

  private static HostTensor convert(Raster raster, JpegHeader header, int channels) {
    int width = raster.getWidth();
    int bands = raster.getNumBands();
    HostTensor image = HostTensor.zeros(DType.UINT8, Shape.of(raster.getHeight(), width, channels));
    byte[] out = image.bytes();
    int[] row = new int[width * bands];
    for (int y = 0, to = 0; y < raster.getHeight(); y++) {
      raster.getPixels(0, y, width, 1, row);
      for (int at = 0; at < row.length; at += bands) {
        if (bands > 1) {
          convertPixel(row, at, header, channels);
        }
        for (int c = 0; c < channels; c++) {
          out[to++] = (byte) row[bands == 1 ? at : at + c];
        }
      }
    }
    return image;
  }

  /** The constants are JFIF's, in 16-bit fixed point. */
  private static void convertPixel(int[] row, int at, JpegHeader header, int channels) {
    if (channels == 1) {
      if (!header.isLumaChroma()) {
        row[at] = rounded(19595 * row[at] + 38470 * row[at + 1] + 7471 * row[at + 2]);
      }
      return;
    }
    if (header.isLumaChroma()) {
      int luma = row[at];
      int blue = row[at + 1] - 128;
      int red = row[at + 2] - 128;
      row[at] = Math.clamp(luma + rounded(91881 * red), 0, 255);
      row[at + 1] = Math.clamp(luma + rounded(-22554 * blue - 46802 * red), 0, 255);
      row[at + 2] = Math.clamp(luma + rounded(116130 * blue), 0, 255);
    }
    for (int c = 0; header.components() == 4 && c < 3; c++) {
      int ink = header.isLumaChroma() ? 255 - row[at + c] : row[at + c];
      int black = row[at + 3];
      row[at + c] = (header.isAdobe() ? ink * black : (255 - ink) * (255 - black)) / 255;
    }
  }

  private static int rounded(int fixedPoint) {
    return (fixedPoint + 32768) >> 16;
  }

  /** Averages squares of pixels. At the edges the last row and column repeat. */
  private HostTensor shrink(HostTensor image) {
    int height = image.dim(0);
    int width = image.dim(1);
    int channels = image.dim(2);
    int newWidth = Math.ceilDiv(width, ratio);
    Shape shape = Shape.of(Math.ceilDiv(height, ratio), newWidth, channels);
    HostTensor small = HostTensor.zeros(DType.UINT8, shape);
    for (int i = 0; i < small.size(); i++) {
      int top = i / channels / newWidth * ratio;
      int left = i / channels % newWidth * ratio;
      int sum = ratio * ratio / 2;
      for (int y = top; y < top + ratio; y++) {
        for (int x = left; x < left + ratio; x++) {
          int pixel = Math.min(y, height - 1) * width + Math.min(x, width - 1);
          sum += image.bytes()[pixel * channels + i % channels] & 0xff;
        }
      }
      small.bytes()[i] = (byte) (sum / (ratio * ratio));
    }
    return small;
  }
}
