package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Limits;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** Decodes PNG: inflates its rows, undoes their filters, and puts interlaced pixels in place. */
final class PngDecoder {
  /** The pixels from a column and a row on, at regular steps. */
  private record Pass(int left, int top, int across, int down) {}

  private static final List<Pass> WHOLE = List.of(new Pass(0, 0, 1, 1));
  private static final List<Pass> INTERLACED =
      List.of(
          new Pass(0, 0, 8, 8),
          new Pass(4, 0, 8, 8),
          new Pass(0, 4, 4, 8),
          new Pass(2, 0, 4, 4),
          new Pass(0, 2, 2, 4),
          new Pass(1, 0, 2, 2),
          new Pass(0, 1, 1, 2));

  /** libpng's limit, which keeps the bits of a row within an int. */
  private static final int MAX_SIDE = 1_000_000;

  /** zlib is slow near the end of its output, and keeps a copy of the last 32 KiB of each. */
  private static final int BYTES_AT_ONCE = 1 << 17;

  private final PngFile png;
  private final Inflater inflater;
  private final Iterator<ByteBuffer> data;

  /** The distance to the byte on the left, for filters. A row starts with this many zeros. */
  private final int margin;

  private PngDecoder(PngFile png, Inflater inflater) {
    this.png = png;
    this.inflater = inflater;
    this.data = png.data.iterator();
    this.margin = Math.ceilDiv(png.samples() * png.depth, 8);
  }

  /** Returns [height, width, channels] of uint8 or uint16; 0 channels means the file's own. */
  static HostTensor decode(byte[] file, int channels, DType dtype) {
    var png = new PngFile(file);
    if (Math.max(png.width, png.height) > MAX_SIDE) {
      throw invalid(
          "The PNG image is %d by %d, but a side may be at most %d.",
          png.width, png.height, MAX_SIDE);
    }
    Shape shape = Shape.of(png.height, png.width, channels == 0 ? png.channels() : channels);
    Limits.requireHeap("The PNG image", shape.elementCount() * dtype.byteSize());
    HostTensor image = HostTensor.zeros(dtype, shape);
    var pixels = new PngPixels(png, image);
    try (var inflater = new Inflater()) {
      var decoder = new PngDecoder(png, inflater);
      for (Pass pass : png.isInterlaced ? INTERLACED : WHOLE) {
        decoder.read(pass, pixels);
      }
    } catch (DataFormatException e) {
      throw invalid("The PNG file is damaged: %s.", e.getMessage());
    }
    return image;
  }

  private void read(Pass pass, PngPixels pixels) throws DataFormatException {
    int count = Math.ceilDiv(png.width - pass.left, pass.across);
    if (count <= 0) {
      return;
    }
    int length = Math.ceilDiv(count * png.samples() * png.depth, 8);
    int rows = Math.ceilDiv(png.height - pass.top, pass.down);
    int rowsAtOnce = Math.min(rows, Math.ceilDiv(BYTES_AT_ONCE, 1 + length));
    byte[] filtered = new byte[rowsAtOnce * (1 + length) + PngFilters.PADDING];
    byte[] row = new byte[margin + length + PngFilters.PADDING];
    byte[] above = new byte[row.length];
    for (int i = 0, y = pass.top; i < rows; i++, y += pass.down) {
      if (i % rowsAtOnce == 0) {
        inflate(filtered, Math.min(rowsAtOnce, rows - i) * (1 + length));
      }
      PngFilters.undo(filtered, i % rowsAtOnce * (1 + length), margin, above, row);
      pixels.store(row, margin, count, y * png.width + pass.left, pass.across);
      byte[] spare = above;
      above = row;
      row = spare;
    }
  }

  private void inflate(byte[] bytes, int length) throws DataFormatException {
    for (int at = 0; at < length; ) {
      int count = inflater.inflate(bytes, at, length - at);
      at += count;
      if (count == 0) {
        if (inflater.finished() || !inflater.needsInput() || !data.hasNext()) {
          throw new DataFormatException("it has too few rows");
        }
        inflater.setInput(data.next());
      }
    }
  }
}
