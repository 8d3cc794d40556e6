package dev.millrace.format;

import dev.millrace.types.Compression;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A TFRecord file that is being written, and appears under its name only when it is committed.
 * After a failure it cannot be committed. One thread uses it at a time.
 */
public final class RecordFile implements AutoCloseable {
  private final Path path;
  private final PendingFile file;
  private final OutputStream compressed;
  private final RecordWriter records;
  private boolean discarding;
  private @Nullable MillraceException ended;

  /** Starts a file, and creates the folders that are to hold it. A pipe is written to directly. */
  public RecordFile(Path path, Compression compression) {
    this(path, compression, false);
  }

  /**
   * Starts a file.
   *
   * @param intermittent whether it is to be open only during writes, for a writer that may be
   *     abandoned without being closed
   */
  public RecordFile(Path path, Compression compression, boolean intermittent) {
    this.path = path;
    AtomicFile.createParents(path);
    try {
      file = PendingFile.of(path, intermittent);
      compressed = CompressedStreams.compress(new Sink(), compression);
    } catch (IOException e) {
      throw FileErrors.writing(path, e);
    }
    records = new RecordWriter(compressed);
  }

  /** Writes the first {@code length} bytes of an array as a record. */
  public void write(byte[] record, int length) {
    requireOpen();
    try {
      records.write(record, length);
    } catch (IOException e) {
      throw fail(e);
    }
  }

  /** Forces the records to disk, and gives the file its name. */
  public void commit() {
    requireOpen();
    try {
      compressed.close();
      file.commit().run();
    } catch (IOException e) {
      throw fail(e);
    }
    close();
  }

  private void requireOpen() {
    if (discarding) {
      throw ended != null
          ? ended
          : StatusCode.FAILED_PRECONDITION.error("%s has been closed.", path);
    }
  }

  private MillraceException fail(IOException cause) {
    MillraceException failure = FileErrors.writing(path, cause);
    ended = failure;
    close();
    return failure;
  }

  /** Discards the records, unless they were committed. */
  @Override
  public void close() {
    discarding = true;
    try (var _ = file.cleanup()) {
      compressed.close(); // This frees a compressor's native memory.
    } catch (IOException _) {
      // The draft is hidden, and what made the writer give up matters more.
    }
  }

  /** Lets the compressor be closed while the file stays open. */
  private final class Sink extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      if (!discarding) {
        file.stream().write(bytes, offset, length);
      }
    }
  }
}
