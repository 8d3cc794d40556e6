package dev.millrace.format.jpeg;

import static dev.millrace.format.jpeg.dct.ForwardDct.LINE_MULTIPLE;

import dev.millrace.format.jpeg.Coefficients.Row;
import dev.millrace.format.jpeg.dct.ForwardDct;
import dev.millrace.format.jpeg.dct.Samples;
import dev.millrace.host.HostTensor;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Makes the coefficients of a gray or RGB image, a band at a time, for one thread. */
final class PixelReader {
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  private final Frame frame;
  private final byte[] pixels;
  private final List<ForwardDct> transforms;

  /** For each component, the lines of one band, whose last samples repeat to fill it. */
  private final int[][][] lines;

  /** The pixels of a line, with red in the low byte. */
  private final int[] packed;

  PixelReader(Frame frame, HostTensor image, List<int[]> quantization, ForwardDct.Factory dct) {
    this.frame = frame;
    this.pixels = image.bytes();
    this.transforms =
        frame.components().stream()
            .map(component ->
                dct.create(
                    quantization.get(component.quantizationTable()), frame.blocksAcross(component)))
            .toList();
    int width = Math.ceilDiv(frame.width(), LINE_MULTIPLE) * LINE_MULTIPLE;
    this.lines = new int[frame.components().size()][8 * frame.maxDown()][width];
    this.packed = new int[width];
  }

  void read(int band, Coefficients coefficients) {
    int top = 8 * frame.maxDown() * band;
    for (int y = 0; y < 8 * frame.maxDown(); y++) {
      convert(Math.min(top + y, frame.height() - 1), y);
    }
    for (Component component : frame.components()) {
      if (component.down() < frame.maxDown()) {
        halve(lines[component.index()], Math.ceilDiv(frame.height() - top, 2));
      }
      transform(component, band, coefficients);
      fillMcus(component, band, coefficients);
    }
  }

  private void convert(int y, int line) {
    int width = frame.width();
    int[] luma = lines[0][line];
    if (lines.length == 1) {
      for (int x = 0; x < width; x++) {
        luma[x] = pixels[y * width + x] & 0xff;
      }
      Arrays.fill(luma, width, luma.length, luma[width - 1]);
      return;
    }
    pack(pixels, 3 * y * width, width, packed);
    toLuma(packed, luma);
    toChroma(packed, -11059, -21709, 32768, lines[1][line]);
    toChroma(packed, 32768, -27439, -5329, lines[2][line]);
  }

  /** Loads four bytes at a time. This loop cannot be vectorized, so it does nothing else. */
  private static void pack(byte[] pixels, int from, int width, int[] packed) {
    int last = width - 1;
    for (int x = 0; x < last; x++) {
      packed[x] = (int) INTS.get(pixels, from + 3 * x);
    }
    int at = from + 3 * last;
    int pixel = (pixels[at] & 0xff) | (pixels[at + 1] & 0xff) << 8 | (pixels[at + 2] & 0xff) << 16;
    Arrays.fill(packed, last, packed.length, pixel);
  }

  private static void toLuma(int[] packed, int[] luma) {
    for (int x = 0; x < luma.length; x++) {
      int pixel = packed[x];
      luma[x] = Samples.luma(pixel & 0xff, (pixel >> 8) & 0xff, (pixel >> 16) & 0xff);
    }
  }

  private static void toChroma(int[] packed, int red, int green, int blue, int[] chroma) {
    for (int x = 0; x < chroma.length; x++) {
      int pixel = packed[x];
      int sum =
          red * (pixel & 0xff) + green * ((pixel >> 8) & 0xff) + blue * ((pixel >> 16) & 0xff);
      // Halves round down, so that chroma stays below 256.
      chroma[x] = 128 + Samples.round(sum - 1);
    }
  }

  /** Averages squares of four in place, rounding halves down and up in turn. */
  private static void halve(int[][] lines, int linesWithPixels) {
    int width = lines[0].length / 2;
    for (int y = 0; y < 8; y++) {
      int[] out = lines[y];
      if (y >= linesWithPixels) {
        System.arraycopy(lines[y - 1], 0, out, 0, width);
        continue;
      }
      int[] upper = lines[2 * y];
      int[] lower = lines[2 * y + 1];
      addLines(upper, lower);
      addPairs(lower, width, out);
    }
  }

  private static void addLines(int[] line, int[] sums) {
    for (int x = 0; x < sums.length; x++) {
      sums[x] += line[x];
    }
  }

  private static void addPairs(int[] sums, int width, int[] out) {
    for (int x = 0; x < width; x += 2) {
      out[x] = (sums[2 * x] + sums[2 * x + 1] + 1) >> 2;
      out[x + 1] = (sums[2 * x + 2] + sums[2 * x + 3] + 2) >> 2;
    }
  }

  private void transform(Component component, int band, Coefficients coefficients) {
    for (int y = 0; y < frame.blocksDown(component, band); y++) {
      Row row = coefficients.row(component, band * component.down() + y);
      transforms
          .get(component.index())
          .transform(lines[component.index()], 8 * y, row.values(), row.nonzero());
    }
  }

  /** A block that only fills up an MCU repeats the DC coefficient that is coded before it. */
  private void fillMcus(Component component, int band, Coefficients coefficients) {
    int across = frame.blocksAcross(component);
    int down = frame.blocksDown(component, band);
    short lastDc = 0;
    for (int mcu = down < component.down() ? 0 : frame.mcusAcross() - 1;
        mcu < frame.mcusAcross();
        mcu++) {
      for (int y = 0; y < component.down(); y++) {
        Row row = coefficients.row(component, band * component.down() + y);
        for (int x = mcu * component.across(); x < (mcu + 1) * component.across(); x++) {
          if (x < across && y < down) {
            lastDc = row.values()[64 * x];
          } else {
            row.values()[64 * x] = lastDc;
            row.nonzero()[x] = 0;
          }
        }
      }
    }
  }
}
