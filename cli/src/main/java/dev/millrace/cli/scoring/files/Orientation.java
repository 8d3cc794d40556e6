package dev.millrace.cli.scoring.files;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * How stored pixels are turned for display, as a camera notes it in a photo's EXIF data.
 *
 * @param transposed whether a stored row is shown as a column
 * @param rowsReversed whether the stored rows are shown last to first
 * @param columnsReversed likewise for the stored columns
 */
record Orientation(boolean transposed, boolean rowsReversed, boolean columnsReversed) {
  private static final int TAG = 0x0112;
  private static final int UPRIGHT = 1;
  private static final int APP1 = 0xe1;
  private static final int START_OF_SCAN = 0xda;
  private static final int ENTRY_BYTES = 12;

  /** Like a viewer, this takes a photo with damaged EXIF data as it is stored. */
  static Orientation of(byte[] file) {
    int code;
    try {
      code = Photo.isJpeg(file) ? inJpeg(file) : Photo.isPng(file) ? inPng(file) : UPRIGHT;
    } catch (IndexOutOfBoundsException _) {
      code = UPRIGHT;
    }
    return new Orientation(
        code >= 5 && code <= 8,
        code == 3 || code == 4 || code == 6 || code == 7,
        code == 2 || code == 3 || code == 7 || code == 8);
  }

  private static int inJpeg(byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    for (int at = 2; file.get(at) == (byte) 0xff; ) {
      int marker = Byte.toUnsignedInt(file.get(at + 1));
      if (marker == START_OF_SCAN) {
        break;
      } else if (marker == APP1 && Photo.has(bytes, at + 4, "Exif\0\0")) {
        return inExif(file.slice(at + 10, file.getChar(at + 2) - 8));
      }
      at += marker == 0xff ? 1 : 2 + file.getChar(at + 2); // A marker may be padded.
    }
    return UPRIGHT;
  }

  private static int inPng(byte[] bytes) {
    ByteBuffer file = ByteBuffer.wrap(bytes);
    for (int at = 8; at < file.limit() && file.getInt(at) >= 0; at += 12 + file.getInt(at)) {
      if (Photo.has(bytes, at + 4, "eXIf")) {
        return inExif(file.slice(at + 8, file.getInt(at)));
      } else if (file.getInt(at) > file.limit()) {
        break;
      }
    }
    return UPRIGHT;
  }

  /** EXIF data is a TIFF file, whose first directory describes the image. */
  private static int inExif(ByteBuffer tiff) {
    tiff.order(tiff.get(0) == 'I' ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    int directory = tiff.getInt(4);
    for (int i = 0; i < tiff.getChar(directory); i++) {
      int entry = directory + 2 + i * ENTRY_BYTES;
      if (tiff.getChar(entry) == TAG) {
        boolean isLong = tiff.getChar(entry + 2) == 4;
        return isLong ? tiff.getInt(entry + 8) : tiff.getChar(entry + 8);
      }
    }
    return UPRIGHT;
  }
}
