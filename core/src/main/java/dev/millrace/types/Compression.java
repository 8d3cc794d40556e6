package dev.millrace.types;

import java.util.Locale;

/** How a file of records, or the files of a stored dataset, are compressed. */
public enum Compression {
  /** Not at all. */
  NONE,
  /** As by {@code gzip}: small files, which are slow to write. */
  GZIP,
  /** Like {@link #GZIP}, with zlib's header. */
  ZLIB,
  /** Snappy blocks in TensorFlow's own framing: larger files, which are fast to write and read. */
  SNAPPY;

  /**
   * Returns the compression with this name, in either case. The empty name is {@link #NONE}.
   *
   * @throws MillraceException with INVALID_ARGUMENT if there is none
   */
  public static Compression named(String name) {
    return switch (name.toUpperCase(Locale.ROOT)) {
      case "", "NONE" -> NONE;
      case "GZIP" -> GZIP;
      case "ZLIB" -> ZLIB;
      case "SNAPPY" -> SNAPPY;
      default ->
          throw StatusCode.INVALID_ARGUMENT.error(
              "There is no compression '%s'. Use GZIP, ZLIB, SNAPPY or NONE.", name);
    };
  }

  /** Returns the name that TensorFlow's ops and files use, which is empty for {@link #NONE}. */
  public String tensorFlowName() {
    return this == NONE ? "" : name();
  }
}
