package dev.millrace.format;

import static dev.millrace.format.RecordWriter.FOOTER_BYTES;
import static dev.millrace.format.RecordWriter.HEADER_BYTES;

import dev.millrace.host.Storage;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link RecordWriter} writes, verifying every checksum. One thread uses it at a time.
 */
public final class RecordReader implements AutoCloseable {
  private static final int BUFFER_BYTES = 1 << 16;

  /** A longer record is read in pieces, so that a false length cannot exhaust the heap. */
  private static final int TRUSTED_BYTES = 1 << 20;

  private final Path file;
  private final InputStream in;
  private final ByteBuffer frame = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private long offset;

  /** Takes over a stream of a file's content, such as a decompressing one. */
  public RecordReader(Path file, InputStream content) {
    this.file = file;
    this.in = new BufferedInputStream(content, BUFFER_BYTES);
  }

  /** Opens a file that is not compressed. */
  public static RecordReader open(Path file) {
    try {
      return new RecordReader(file, Files.newInputStream(file));
    } catch (IOException e) {
      throw FileErrors.reading(file, e);
    }
  }

  /** Returns where the next record starts, in bytes of uncompressed content. */
  public long offset() {
    return offset;
  }

  /**
   * Returns the next record, or null at the end of the file.
   *
   * @throws MillraceException with DATA_LOSS if the record is cut off or fails a checksum
   */
  public byte @Nullable [] next() {
    try {
      int read = in.readNBytes(frame.array(), 0, HEADER_BYTES);
      if (read == 0) {
        return null;
      }
      requireWhole(read == HEADER_BYTES);
      byte[] record = readBytes(checkedLength());
      requireWhole(in.readNBytes(frame.array(), 0, FOOTER_BYTES) == FOOTER_BYTES);
      if (frame.getInt(0) != MaskedCrc.of(record, 0, record.length)) {
        throw damaged("fails its checksum");
      }
      offset += HEADER_BYTES + (long) record.length + FOOTER_BYTES;
      return record;
    } catch (EOFException _) {
      throw damaged("is cut off");
    } catch (ZipException _) {
      throw damaged("cannot be decompressed");
    } catch (IOException e) {
      throw FileErrors.reading(file, e);
    }
  }

  private int checkedLength() {
    if (frame.getInt(Long.BYTES) != MaskedCrc.of(frame.array(), 0, Long.BYTES)) {
      throw damaged(
          offset > 0
              ? "has a length that fails its checksum"
              : "has a length that fails its checksum, so the file is compressed differently, or is no TFRecord file");
    }
    long length = frame.getLong(0);
    if (length < 0 || length > Storage.MAX_ELEMENTS) {
      throw damaged("is above the limit of 2 GiB");
    }
    return (int) length;
  }

  private byte[] readBytes(int length) throws IOException {
    if (length > TRUSTED_BYTES) {
      byte[] record = in.readNBytes(length);
      requireWhole(record.length == length);
      return record;
    }
    byte[] record = new byte[length];
    requireWhole(in.readNBytes(record, 0, length) == length);
    return record;
  }

  private static void requireWhole(boolean whole) throws EOFException {
    if (!whole) {
      throw new EOFException();
    }
  }

  private MillraceException damaged(String how) {
    String damage = "is damaged: the record at offset " + offset + " " + how;
    return offset == 0 && Files.isRegularFile(file)
        ? FileErrors.damaged(file, damage)
        : StatusCode.DATA_LOSS.error("%s %s.", file, damage);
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
