package dev.millrace.format.jpeg;

import static dev.millrace.format.jpeg.JpegInput.damaged;
import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.format.jpeg.dct.ZigZag;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the segments between scans, and holds the tables and settings that they define. */
final class Segments {
  private static final int TABLES = 4;
  private static final int ARITHMETIC_TABLES = 16;
  private static final int MAX_SCAN_PARTS = 4;
  private static final int MAX_SAMPLING = 4;
  private static final int JFIF_BYTES = 14;
  private static final int ADOBE_BYTES = 12;

  private final JpegInput input;
  private final int[] @Nullable [] quantization = new int[TABLES][];
  private final @Nullable HuffmanCode[] dcCodes = new HuffmanCode[TABLES];
  private final @Nullable HuffmanCode[] acCodes = new HuffmanCode[TABLES];

  /** The arithmetic coder's settings for each DC table, and then for each AC table. */
  private final int[] conditioning = new int[2 * ARITHMETIC_TABLES];

  private @Nullable Frame frame;
  private int restartInterval;
  private boolean isJfif;
  private int adobeTransform = -1;

  Segments(JpegInput input) {
    this.input = input;
    require(
        input.remaining() >= 2 && input.readShort() == (0xff00 | Marker.START_OF_IMAGE),
        "The image is not a JPEG.");
    Arrays.fill(conditioning, 0, ARITHMETIC_TABLES, 0x10);
    Arrays.fill(conditioning, ARITHMETIC_TABLES, conditioning.length, 5);
  }

  Frame frame() {
    if (frame == null) {
      throw damaged("it has no frame header");
    }
    return frame;
  }

  /** Returns how many MCUs lie between restart markers, or 0 if there are none. */
  int restartInterval() {
    return restartInterval;
  }

  boolean isJfif() {
    return isJfif;
  }

  /** Returns the colour transform that an Adobe segment names, or -1 without one. */
  int adobeTransform() {
    return adobeTransform;
  }

  /** Returns a table row by row. */
  int[] quantization(int table) {
    return defined(quantization, table, "quantization");
  }

  HuffmanCode dcCode(int table) {
    return isImplied(dcCodes, table)
        ? HuffmanCode.STANDARD_DC.get(table)
        : defined(dcCodes, table, "DC Huffman");
  }

  HuffmanCode acCode(int table) {
    return isImplied(acCodes, table)
        ? HuffmanCode.STANDARD_AC.get(table)
        : defined(acCodes, table, "AC Huffman");
  }

  /** Frames of Motion JPEG leave the standard codes out. */
  private boolean isImplied(@Nullable HuffmanCode[] codes, int table) {
    return table < 2 && codes[table] == null && !frame().isProgressive();
  }

  /** Returns the bounds U and L of section F.1.4.4.1.2, as 16 * U + L. */
  int dcConditioning(int table) {
    return conditioning[table];
  }

  /** Returns the bound Kx of section F.1.4.4.2. */
  int acConditioning(int table) {
    return conditioning[ARITHMETIC_TABLES + table];
  }

  private static <T> T defined(@Nullable T[] tables, int table, String kind) {
    T found = table < tables.length ? tables[table] : null;
    if (found == null) {
      throw damaged("it uses %s table %d without defining it", kind, table);
    }
    return found;
  }

  Scan firstScan() {
    Scan scan = nextScan();
    if (scan == null) {
      throw damaged("it ends before its first scan");
    }
    return scan;
  }

  /** Reads up to the data of the next scan. Returns null at the end of the image. */
  @Nullable Scan nextScan() {
    while (true) {
      input.commit();
      int marker = input.readMarker();
      switch (marker) {
        case Marker.END_OF_IMAGE -> {
          return null;
        }
        case Marker.START_OF_SCAN -> {
          return readScan();
        }
        case Marker.BASELINE_FRAME,
            Marker.EXTENDED_FRAME,
            Marker.PROGRESSIVE_FRAME,
            Marker.LOSSLESS_FRAME,
            Marker.ARITHMETIC_FRAME,
            Marker.PROGRESSIVE_ARITHMETIC_FRAME,
            Marker.LOSSLESS_ARITHMETIC_FRAME ->
            readFrame(marker);
        case Marker.QUANTIZATION_TABLES -> readQuantization();
        case Marker.HUFFMAN_TABLES -> readHuffmanCodes();
        case Marker.ARITHMETIC_CONDITIONING -> readConditioning();
        case Marker.RESTART_INTERVAL -> {
          requireLength(readLength() == 2, "restart interval");
          restartInterval = input.readShort();
        }
        case Marker.JFIF, Marker.ADOBE -> readColorHints(marker);
        default -> skip(marker);
      }
    }
  }

  private int readLength() {
    return input.readShort() - 2;
  }

  private static void requireLength(boolean isRight, String segment) {
    if (!isRight) {
      throw damaged("its %s segment has a wrong length", segment);
    }
  }

  private void skip(int marker) {
    if (Marker.isApplicationData(marker)
        || marker == Marker.COMMENT
        || marker == Marker.NUMBER_OF_LINES) {
      input.skip(readLength());
    } else if (!Marker.isRestart(marker) && marker != Marker.TEMPORARY) {
      throw invalid(
          "The JPEG file is damaged, or of a kind that TensorFlow does not read: it has the marker 0x%02x.",
          marker);
    }
  }

  private byte[] readBytes(int count) {
    byte[] bytes = new byte[count];
    for (int i = 0; i < count; i++) {
      bytes[i] = (byte) input.readByte();
    }
    return bytes;
  }

  private void readColorHints(int marker) {
    int length = readLength();
    String start = new String(readBytes(Math.clamp(length, 0, JFIF_BYTES)), ISO_8859_1);
    if (marker == Marker.JFIF) {
      isJfif |= length >= JFIF_BYTES && start.startsWith("JFIF\0");
    } else if (length >= ADOBE_BYTES && start.startsWith("Adobe")) {
      adobeTransform = start.charAt(ADOBE_BYTES - 1);
    }
    input.skip(length - start.length());
  }

  private void readFrame(int marker) {
    if (frame != null) {
      throw damaged("it has two frame headers");
    }
    int length = readLength();
    int precision = input.readByte();
    int height = input.readShort();
    int width = input.readShort();
    int count = input.readByte();
    require(
        Math.min(height, width) > 0 && Math.max(height, width) <= Frame.MAX_SIDE,
        "The JPEG image is %d by %d, but its sides must be from 1 to %d.",
        width,
        height,
        Frame.MAX_SIDE);
    requireLength(count > 0 && length == 6 + 3 * count, "frame");
    List<Component> components = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int id = input.readByte();
      int sampling = input.readByte();
      int across = sampling >> 4;
      int down = sampling & 15;
      if (Math.min(across, down) < 1 || Math.max(across, down) > MAX_SAMPLING) {
        throw damaged("a component has the sampling factors %d by %d", across, down);
      }
      components.add(new Component(i, id, across, down, input.readByte()));
    }
    frame = Frame.of(marker, precision, height, width, components);
  }

  private Scan readScan() {
    int length = readLength();
    int count = input.readByte();
    requireLength(count > 0 && count <= MAX_SCAN_PARTS && length == 4 + 2 * count, "scan");
    List<Scan.Part> parts = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Component component = nextComponent(input.readByte(), parts);
      int tables = input.readByte();
      parts.add(new Scan.Part(component, tables >> 4, tables & 15));
    }
    int first = input.readByte();
    int last = input.readByte();
    int bits = input.readByte();
    input.commit();
    return new Scan(parts, first, last, bits >> 4, bits & 15);
  }

  /** Some writers give all components one id, so the search starts behind the earlier parts. */
  private Component nextComponent(int id, List<Scan.Part> earlier) {
    List<Component> components = frame().components();
    for (int i = earlier.size(); i < components.size(); i++) {
      if (components.get(i).id() == id) {
        for (Scan.Part part : earlier) {
          if (part.component().index() == i) {
            throw damaged("a scan names component %d twice", id);
          }
        }
        return components.get(i);
      }
    }
    throw damaged("a scan names component %d, which is unknown or out of order", id);
  }

  private void readQuantization() {
    int left = readLength();
    while (left > 0) {
      int header = input.readByte();
      boolean isWide = header >> 4 != 0;
      int[] table = new int[64];
      quantization[tableNumber(header & 15, TABLES)] = table;
      for (int k = 0; k < 64; k++) {
        table[ZigZag.position(k)] = isWide ? input.readShort() : input.readByte();
      }
      left -= isWide ? 129 : 65;
    }
    requireLength(left == 0, "quantization");
  }

  private void readHuffmanCodes() {
    int left = readLength();
    while (left > HuffmanCode.MAX_LENGTH) {
      int header = input.readByte();
      byte[] counts = readBytes(HuffmanCode.MAX_LENGTH);
      int symbols = 0;
      for (byte count : counts) {
        symbols += count & 0xff;
      }
      left -= 1 + counts.length + symbols;
      requireLength(symbols <= 256 && left >= 0, "Huffman");
      var codes = (header & 0x10) == 0 ? dcCodes : acCodes;
      codes[tableNumber(header & ~0x10, TABLES)] = new HuffmanCode(counts, readBytes(symbols));
    }
    requireLength(left == 0, "Huffman");
  }

  private void readConditioning() {
    int left = readLength();
    for (; left > 0; left -= 2) {
      int table = tableNumber(input.readByte(), conditioning.length);
      int value = input.readByte();
      if (table < ARITHMETIC_TABLES && (value & 15) > value >> 4) {
        throw damaged("the bounds of its arithmetic coder are out of order");
      }
      conditioning[table] = value;
    }
    requireLength(left == 0, "arithmetic coding");
  }

  private static int tableNumber(int number, int count) {
    if (number >= count) {
      throw damaged("it defines table %d, but the last is %d", number, count - 1);
    }
    return number;
  }
}
