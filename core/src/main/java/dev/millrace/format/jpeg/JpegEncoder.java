package dev.millrace.format.jpeg;

import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.format.jpeg.dct.ForwardDct;
import dev.millrace.format.jpeg.dct.ZigZag;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Limits;
import dev.millrace.threads.Workers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Writes one gray or RGB image as a JFIF file, with the bytes that TensorFlow writes. */
public final class JpegEncoder {
  /**
   * How to encode.
   *
   * @param quality from 0 to 100
   * @param optimizesCodes whether to fit the Huffman codes to the image; a progressive file always
   *     has that
   * @param halvesChroma whether to store chroma at half the width and height
   * @param xmp metadata to embed, unless it is empty
   */
  public record Options(
      int quality,
      boolean isProgressive,
      boolean optimizesCodes,
      boolean halvesChroma,
      Density density,
      String xmp) {
    public Options {
      require(quality >= 0 && quality <= 100, "quality must be from 0 to 100, not %d.", quality);
    }

    /** Returns TensorFlow's defaults, at a quality. */
    public static Options ofQuality(int quality) {
      return new Options(quality, false, false, true, new Density(false, 300, 300), "");
    }
  }

  /** The pixels in a centimetre if it is metric, and else in an inch. */
  public record Density(boolean isMetric, int x, int y) {}

  private static final String XMP_PREFIX = "http://ns.adobe.com/xap/1.0/\0";
  private static final int MAX_SEGMENT_BYTES = 65533;

  /** Tables K.1 and K.2, for luma and chroma, which are those of quality 50. */
  private static final int[][][] QUANTIZATION = {
    {
      {16, 11, 10, 16, 24, 40, 51, 61},
      {12, 12, 14, 19, 26, 58, 60, 55},
      {14, 13, 16, 24, 40, 57, 69, 56},
      {14, 17, 22, 29, 51, 87, 80, 62},
      {18, 22, 37, 56, 68, 109, 103, 77},
      {24, 35, 55, 64, 81, 104, 113, 92},
      {49, 64, 78, 87, 103, 121, 120, 101},
      {72, 92, 95, 98, 112, 100, 103, 99}
    },
    {
      {17, 18, 24, 47, 99, 99, 99, 99},
      {18, 21, 26, 66, 99, 99, 99, 99},
      {24, 26, 56, 99, 99, 99, 99, 99},
      {47, 66, 99, 99, 99, 99, 99, 99},
      {99, 99, 99, 99, 99, 99, 99, 99},
      {99, 99, 99, 99, 99, 99, 99, 99},
      {99, 99, 99, 99, 99, 99, 99, 99},
      {99, 99, 99, 99, 99, 99, 99, 99}
    }
  };

  private final Options options;
  private final Frame frame;
  private final List<int[]> quantization = new ArrayList<>();
  private final JpegOutput out = new JpegOutput();

  private JpegEncoder(HostTensor image, Options options) {
    this.options = options;
    boolean isGray = image.dim(2) == 1;
    int lumaSampling = options.halvesChroma() && !isGray ? 2 : 1;
    List<Component> components = new ArrayList<>();
    components.add(new Component(0, 1, lumaSampling, lumaSampling, 0));
    quantization.add(scaled(QUANTIZATION[0]));
    if (!isGray) {
      components.add(new Component(1, 2, 1, 1, 1));
      components.add(new Component(2, 3, 1, 1, 1));
      quantization.add(scaled(QUANTIZATION[1]));
    }
    int marker = options.isProgressive() ? Marker.PROGRESSIVE_FRAME : Marker.BASELINE_FRAME;
    this.frame = Frame.of(marker, 8, image.dim(0), image.dim(1), components);
  }

  /** Encodes [height, width, 1 or 3] of uint8. */
  public static byte[] encode(
      HostTensor image, Options options, ForwardDct.Factory dct, Workers workers) {
    require(
        image.size() > 0
            && Math.max(image.dim(0), image.dim(1)) <= Frame.MAX_SIDE
            && image.size() / image.dim(2) < Limits.IMAGE_PIXELS,
        "A JPEG has sides from 1 to %d and fewer than 2^29 pixels, but the shape is %s.",
        Frame.MAX_SIDE,
        image.shape());
    return new JpegEncoder(image, options).write(image, dct, workers);
  }

  private int[] scaled(int[][] table) {
    int quality = Math.max(options.quality(), 1);
    int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
    int[] steps = new int[64];
    Arrays.setAll(steps, i -> Math.clamp((table[i / 8][i % 8] * percent + 50) / 100, 1, 255));
    return steps;
  }

  private byte[] write(HostTensor image, ForwardDct.Factory dct, Workers workers) {
    out.writeMarker(Marker.START_OF_IMAGE);
    writeMetadata();
    writeQuantization();
    writeFrame();
    boolean optimizesCodes = options.optimizesCodes() || options.isProgressive();
    var source =
        new CoefficientSource(
            frame, optimizesCodes, workers, () -> new PixelReader(frame, image, quantization, dct));
    for (Scan scan : scans()) {
      ScanWriter.write(frame, scan, source, optimizesCodes, out);
    }
    out.writeMarker(Marker.END_OF_IMAGE);
    return out.toByteArray();
  }

  private void writeMetadata() {
    out.startSegment(Marker.JFIF, 14);
    out.writeBytes("JFIF\0".getBytes(US_ASCII));
    out.writeShort(0x0101); // The version.
    out.writeByte(options.density().isMetric() ? 2 : 1);
    out.writeShort(options.density().x());
    out.writeShort(options.density().y());
    out.writeShort(0); // The size of a thumbnail.
    if (!options.xmp().isEmpty()) {
      byte[] packet = (XMP_PREFIX + options.xmp()).getBytes(UTF_8);
      require(
          packet.length <= MAX_SEGMENT_BYTES,
          "xmp_metadata has %d bytes, but a JPEG holds at most %d.",
          packet.length - XMP_PREFIX.length(),
          MAX_SEGMENT_BYTES - XMP_PREFIX.length());
      out.startSegment(Marker.XMP, packet.length);
      out.writeBytes(packet);
    }
  }

  private void writeQuantization() {
    for (int table = 0; table < quantization.size(); table++) {
      out.startSegment(Marker.QUANTIZATION_TABLES, 65);
      out.writeByte(table);
      for (int k = 0; k < 64; k++) {
        out.writeByte(quantization.get(table)[ZigZag.position(k)]);
      }
    }
  }

  private void writeFrame() {
    out.startSegment(frame.marker(), 6 + 3 * frame.components().size());
    out.writeByte(frame.precision());
    out.writeShort(frame.height());
    out.writeShort(frame.width());
    out.writeByte(frame.components().size());
    for (Component component : frame.components()) {
      out.writeByte(component.id());
      out.writeByte(component.across() << 4 | component.down());
      out.writeByte(component.quantizationTable());
    }
  }

  /** A progressive file has libjpeg's usual scans, with Cr before Cb. */
  private List<Scan> scans() {
    List<Component> all = frame.components();
    if (!options.isProgressive()) {
      return List.of(scan(all, 0, 63, 0, 0));
    }
    List<Component> luma = all.subList(0, 1);
    List<Component> chroma = all.subList(1, all.size()).reversed();
    List<Scan> scans = new ArrayList<>();
    scans.add(scan(all, 0, 0, 0, 1));
    scans.add(scan(luma, 1, 5, 0, 2));
    chroma.forEach(component -> scans.add(scan(List.of(component), 1, 63, 0, 1)));
    scans.add(scan(luma, 6, 63, 0, 2));
    scans.add(scan(luma, 1, 63, 2, 1));
    scans.add(scan(all, 0, 0, 1, 0));
    chroma.forEach(component -> scans.add(scan(List.of(component), 1, 63, 1, 0)));
    scans.add(scan(luma, 1, 63, 1, 0));
    return scans;
  }

  /** Luma has the tables numbered 0 and chroma those numbered 1. An unused table is given as 0. */
  private static Scan scan(
      List<Component> components, int first, int last, int previousLowBit, int lowBit) {
    List<Scan.Part> parts = new ArrayList<>();
    for (Component component : components) {
      int table = component.quantizationTable();
      boolean codesDc = first == 0 && previousLowBit == 0;
      parts.add(new Scan.Part(component, codesDc ? table : 0, last > 0 ? table : 0));
    }
    return new Scan(parts, first, last, previousLowBit, lowBit);
  }
}
