package dev.millrace.format.jpeg;

/** The codes that follow a byte of 0xff, from table B.1 of the standard. */
final class Marker {
  static final int NONE = 0;
  static final int TEMPORARY = 0x01;
  static final int BASELINE_FRAME = 0xc0;
  static final int EXTENDED_FRAME = 0xc1;
  static final int PROGRESSIVE_FRAME = 0xc2;
  static final int LOSSLESS_FRAME = 0xc3;
  static final int HUFFMAN_TABLES = 0xc4;
  static final int ARITHMETIC_FRAME = 0xc9;
  static final int PROGRESSIVE_ARITHMETIC_FRAME = 0xca;
  static final int LOSSLESS_ARITHMETIC_FRAME = 0xcb;
  static final int ARITHMETIC_CONDITIONING = 0xcc;
  static final int FIRST_RESTART = 0xd0;
  static final int START_OF_IMAGE = 0xd8;
  static final int END_OF_IMAGE = 0xd9;
  static final int START_OF_SCAN = 0xda;
  static final int QUANTIZATION_TABLES = 0xdb;
  static final int NUMBER_OF_LINES = 0xdc;
  static final int RESTART_INTERVAL = 0xdd;
  static final int JFIF = 0xe0;
  static final int XMP = 0xe1;
  static final int ADOBE = 0xee;
  static final int COMMENT = 0xfe;

  private Marker() {}

  /** Tells whether one of eight bytes is 0xff, with which a marker starts. */
  static boolean hasByteOfOnes(long bytes) {
    long ones = 0x0101010101010101L;
    return ((~bytes - ones) & bytes & (ones << 7)) != 0;
  }

  static boolean isRestart(int marker) {
    return (marker & ~7) == FIRST_RESTART;
  }

  static boolean isApplicationData(int marker) {
    return (marker & ~15) == JFIF;
  }
}
