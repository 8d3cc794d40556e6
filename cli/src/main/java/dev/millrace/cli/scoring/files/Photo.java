package dev.millrace.cli.scoring.files;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.bridge.Bridge;
import dev.millrace.format.jpeg.JpegDecoder;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decodes an image file of any colour model, going by its content and not by its name. */
final class Photo {
  /** The weights of red, green and blue in grey, as {@code tf.image.rgb_to_grayscale} has them. */
  private static final float[] LUMA = {0.2989f, 0.587f, 0.114f};

  private Photo() {}

  /** Returns [height, width, channels] of uint8, as stored. An animation gives its first frame. */
  static HostTensor decode(byte[] file, int channels) {
    requireKnownFormat(file);
    boolean direct =
        switch (channels) {
          case 1 ->
              isPng(file)
                  || (isJpeg(file)
                      && new JpegDecoder(file, JpegDecoder.Options.DEFAULT).components() < 4);
          case 3 -> true;
          default -> false;
        };
    Tensor bytes =
        Bridge.tensor(HostTensor.wrap(DType.STRING, Shape.scalar(), new byte[][] {file}));
    HostTensor image =
        Bridge.host(
            Raw.decodeImage(
                bytes, options -> options.channels(direct ? channels : 0).expandAnimations(false)));
    return image.dim(2) == channels ? image : converted(image, channels);
  }

  /** Gives grey or RGBA, for the files that the decoders do not convert. */
  private static HostTensor converted(HostTensor image, int channels) {
    int stored = image.dim(2);
    HostTensor result = HostTensor.zeros(DType.UINT8, image.shape().with(2, channels));
    byte[] in = image.bytes();
    byte[] out = result.bytes();
    for (int from = 0, to = 0; to < result.size(); from += stored, to += channels) {
      float grey = 0;
      for (int c = 0; c < 3; c++) {
        byte value = in[from + (stored < 3 ? 0 : c)];
        grey += LUMA[c] * Byte.toUnsignedInt(value);
        out[to + Math.min(c, channels - 1)] = value;
      }
      out[to + channels - 1] =
          channels == 1 ? (byte) Math.round(grey) : stored == 2 ? in[from + 1] : (byte) 255;
    }
    return result;
  }

  private static void requireKnownFormat(byte[] file) {
    require(file.length > 0, "The file is empty.");
    if (has(file, 0, "BM")) {
      require(
          isPlainBitmap(file),
          "The file is a BMP image with a palette or compression, which is not decoded. Convert it to PNG.");
    } else if (!isJpeg(file) && !isPng(file) && !has(file, 0, "GIF8")) {
      String format = otherFormat(file);
      throw format != null
          ? invalid("The file is %s, which is not decoded. Convert it to JPEG or PNG.", format)
          : invalid("The file is not a JPEG, PNG, GIF or BMP image.");
    }
  }

  /** TensorFlow's decoder ignores palettes and masks, and so gets only these right. */
  private static boolean isPlainBitmap(byte[] file) {
    ByteBuffer header = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
    try {
      int bits = header.getChar(28);
      int compression = header.getInt(30);
      if (bits == 8) {
        int palette = 14 + header.getInt(14);
        return compression == 0
            && IntStream.range(0, 256)
                .allMatch(i -> (header.getInt(palette + 4 * i) & 0xffffff) == i * 0x010101);
      }
      return bits > 8 && (compression == 0 || (compression == 3 && header.getInt(54) == 0xff0000));
    } catch (IndexOutOfBoundsException _) {
      return false;
    }
  }

  private static @Nullable String otherFormat(byte[] file) {
    if (has(file, 0, "RIFF") && has(file, 8, "WEBP")) {
      return "a WebP image";
    } else if (has(file, 4, "ftypavi")) {
      return "an AVIF image";
    } else if (has(file, 4, "ftyphe") || has(file, 4, "ftypmif1")) {
      return "a HEIC image";
    } else if (has(file, 0, "II*\0") || has(file, 0, "MM\0*")) {
      return "a TIFF or a camera's raw image";
    }
    return has(file, 0, "%PDF") ? "a PDF document" : null;
  }

  static boolean isJpeg(byte[] file) {
    return has(file, 0, "\377\330\377");
  }

  static boolean isPng(byte[] file) {
    return has(file, 0, "\211PNG");
  }

  static boolean has(byte[] file, int at, String magic) {
    return magic.length() <= file.length - at
        && new String(file, at, magic.length(), ISO_8859_1).equals(magic);
  }
}
