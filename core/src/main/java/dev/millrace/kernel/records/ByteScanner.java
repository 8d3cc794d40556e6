package dev.millrace.kernel.records;

import dev.millrace.format.ClaimedBytes;
import dev.millrace.format.CompressedStreams;
import dev.millrace.format.FileErrors;
import dev.millrace.types.Compression;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.ZipException;

/** Reads the content of a file, and gathers the bytes of one token at a time. */
final class ByteScanner implements AutoCloseable {
  static final int END = -1;

  private static final int BUFFER_BYTES = 1 << 15;

  private final Path file;
  private final InputStream in;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private long bufferOffset;
  private int at;
  private int end;
  private byte[] token = new byte[256];
  private int length;

  ByteScanner(Path file, Compression compression) {
    this.file = file;
    this.in = CompressedStreams.decompress(FileSequence.bytes(file), compression);
  }

  /** Returns the argument for {@link #gatherUntil}. */
  static boolean[] stopsAt(int... bytes) {
    boolean[] stops = new boolean[256];
    Arrays.stream(bytes).forEach(stop -> stops[stop] = true);
    return stops;
  }

  Path file() {
    return file;
  }

  /** Returns the position of the next byte, in the uncompressed content. */
  long offset() {
    return bufferOffset + at;
  }

  /** Moves on to a later {@link #offset}. */
  void skipTo(long target) {
    if (target <= bufferOffset + end) {
      at = (int) Math.max(at, target - bufferOffset);
      return;
    }
    try {
      in.skipNBytes(target - bufferOffset - end);
    } catch (IOException e) {
      throw failure(e);
    }
    bufferOffset = target;
    at = 0;
    end = 0;
  }

  /** Returns the next byte without moving past it, or {@link #END}. */
  int peek() {
    return hasMore() ? buffer[at] & 0xff : END;
  }

  /** Moves past the next byte if it is this one. */
  boolean accept(int expected) {
    boolean matches = peek() == expected;
    at += matches ? 1 : 0;
    return matches;
  }

  /** Adds bytes to the token up to a stop. Returns that, having moved past it, or {@link #END}. */
  int gatherUntil(boolean[] stops) {
    while (hasMore()) {
      int stop = at;
      while (stop < end && !stops[buffer[stop] & 0xff]) {
        stop++;
      }
      gatherBuffered(stop - at);
      if (at < end) {
        return buffer[at++] & 0xff;
      }
    }
    return END;
  }

  /** Adds bytes until the token has so many or the file ends, and returns how many it has. */
  int gatherUpTo(long size) {
    while (length < size && hasMore()) {
      gatherBuffered((int) Math.min(size - length, end - at));
    }
    return length;
  }

  private void gatherBuffered(int count) {
    long needed = (long) length + count;
    if (needed > token.length) {
      try {
        ClaimedBytes.requireRoom(needed);
      } catch (IOException e) {
        throw failure(e);
      }
      token = Arrays.copyOf(token, (int) Math.min(2 * needed, ClaimedBytes.LIMIT));
    }
    System.arraycopy(buffer, at, token, length, count);
    at += count;
    length += count;
  }

  /** Returns the number of bytes in the token. */
  int gathered() {
    return length;
  }

  /** Removes the first bytes of the token, and returns them. */
  byte[] take(int count) {
    byte[] taken = Arrays.copyOf(token, count);
    length -= count;
    System.arraycopy(token, count, token, 0, length);
    return taken;
  }

  void discard() {
    length = 0;
  }

  private boolean hasMore() {
    if (at == end) {
      bufferOffset += end;
      at = 0;
      end = 0;
      try {
        end = Math.max(in.read(buffer), 0);
      } catch (IOException e) {
        throw failure(e);
      }
    }
    return at < end;
  }

  private MillraceException failure(IOException cause) {
    return switch (cause) {
      case EOFException _ ->
          StatusCode.DATA_LOSS.error("%s is cut off after offset %d.", file, offset());
      case ZipException _ ->
          StatusCode.DATA_LOSS.error(
              "%s cannot be decompressed after offset %d: %s. Check the compression.",
              file, offset(), cause.getMessage());
      case ClaimedBytes.TooLargeException _ ->
          StatusCode.RESOURCE_EXHAUSTED.error(
              "%s: the record at offset %d %s.", file, offset() - length, cause.getMessage());
      default -> FileErrors.reading(file, cause);
    };
  }

  @Override
  public void close() {
    try {
      in.close();
    } catch (IOException _) {
      // Nothing was written, so nothing can be lost.
    }
  }
}
