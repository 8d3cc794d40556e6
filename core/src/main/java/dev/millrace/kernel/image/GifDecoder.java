package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.awt.image.BufferedImage;
import java.io.IOException;
import javax.imageio.ImageReader;
import javax.imageio.metadata.IIOMetadata;
import javax.imageio.metadata.IIOMetadataNode;

/**
 * Decodes GIF as TensorFlow does: the canvas has the size of the largest frame, and each frame is
 * drawn over the one before it, whatever its disposal method.
 */
final class GifDecoder {
  /** A 12-bit code stands for at most 4096 pixels. */
  private static final long MAX_PIXELS_PER_BYTE = 4096;

  private GifDecoder() {}

  /** Returns [frames, height, width, 3] of uint8. */
  static HostTensor decode(byte[] file, boolean allFrames) {
    return ImageFormat.GIF.read(file, reader -> decode(reader, file.length, allFrames));
  }

  private static HostTensor decode(ImageReader reader, int fileLength, boolean allFrames)
      throws IOException {
    int count = reader.getNumImages(true);
    require(count > 0, "The GIF file has no frames: it is cut short or damaged.");
    int width = 0;
    int height = 0;
    for (int i = 0; i < count; i++) {
      ImageFormat.GIF.checkSize(
          reader.getWidth(i), reader.getHeight(i), MAX_PIXELS_PER_BYTE * fileLength);
      width = Math.max(width, reader.getWidth(i));
      height = Math.max(height, reader.getHeight(i));
    }
    int frames = allFrames ? count : 1;
    ImageFormat.GIF.checkSize(width, (long) frames * height, Long.MAX_VALUE);
    HostTensor out = HostTensor.zeros(DType.UINT8, Shape.of(frames, height, width, 3));
    int frameSize = out.size() / frames;
    for (int i = 0; i < frames; i++) {
      if (i > 0) {
        System.arraycopy(out.bytes(), (i - 1) * frameSize, out.bytes(), i * frameSize, frameSize);
      }
      draw(reader.read(i), reader.getImageMetadata(i), out, i);
    }
    return out;
  }

  private static void draw(BufferedImage frame, IIOMetadata metadata, HostTensor out, int index) {
    var tree = (IIOMetadataNode) metadata.getAsTree(metadata.getNativeMetadataFormatName());
    var place = (IIOMetadataNode) tree.getElementsByTagName("ImageDescriptor").item(0);
    int top = Integer.parseInt(place.getAttribute("imageTopPosition"));
    int left = Integer.parseInt(place.getAttribute("imageLeftPosition"));
    int transparent = transparentIndex(tree);
    int rows = Math.min(frame.getHeight(), out.dim(1) - top);
    int columns = Math.min(frame.getWidth(), out.dim(2) - left);
    byte[] canvas = out.bytes();
    for (int y = 0; y < rows; y++) {
      int at = ((index * out.dim(1) + top + y) * out.dim(2) + left) * 3;
      for (int x = 0; x < columns; x++, at += 3) {
        int entry = frame.getRaster().getSample(x, y, 0);
        if (entry != transparent) {
          int rgb = frame.getColorModel().getRGB(entry);
          canvas[at] = (byte) (rgb >> 16);
          canvas[at + 1] = (byte) (rgb >> 8);
          canvas[at + 2] = (byte) rgb;
        }
      }
    }
  }

  /** The JDK's palette cannot be asked: it moves an index beyond its end to its last colour. */
  private static int transparentIndex(IIOMetadataNode tree) {
    var control = (IIOMetadataNode) tree.getElementsByTagName("GraphicControlExtension").item(0);
    return control != null && Boolean.parseBoolean(control.getAttribute("transparentColorFlag"))
        ? Integer.parseInt(control.getAttribute("transparentColorIndex"))
        : -1;
  }
}
