package dev.millrace.fs;

import dev.millrace.types.MillraceException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A file that is open for writing at its end. Once a call has failed, all later ones fail too, the
 * close included, so a gap in the file never goes unnoticed.
 */
public final class AppendWriter implements AutoCloseable {
  private final Place place;
  private final FileDriver.Writer writer;
  private long position;
  private boolean closed;
  private @Nullable MillraceException failure;

  AppendWriter(Place place, FileDriver.Writer writer, long position) {
    this.place = place;
    this.writer = writer;
    this.position = position;
  }

  /** Adds the bytes that remain in a buffer. */
  public synchronized void append(ByteBuffer bytes) {
    int count = bytes.remaining();
    int end = bytes.limit();
    write(() -> writer.append(bytes));
    bytes.limit(end).position(end);
    position += count;
  }

  /** Adds bytes. */
  public void append(byte[] bytes) {
    append(ByteBuffer.wrap(bytes));
  }

  /** Returns the file's length, with the bytes that are still buffered. */
  public synchronized long position() {
    requireOpen();
    return position;
  }

  /** Lets readers see all bytes so far. On an object store that rewrites the object. */
  public synchronized void flush() {
    write(writer::flush);
  }

  /** Flushes, and forces the bytes to storage. */
  public synchronized void sync() {
    flush();
    write(writer::sync);
  }

  private void write(Place.Action action) {
    requireOpen();
    requireSound();
    try {
      place.run("write", action);
    } catch (MillraceException e) {
      failure = e;
      throw e;
    }
  }

  private void requireOpen() {
    if (closed) {
      throw FileOps.closed(place);
    }
  }

  private void requireSound() {
    if (failure != null) {
      // A new exception, since try-with-resources cannot add one to itself.
      throw failure.code().error(failure, "%s", failure.getMessage());
    }
  }

  /** Lets readers see all bytes, and releases the file. A second call does nothing. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    if (failure != null) {
      discard();
      requireSound();
    }
    closed = true;
    place.run("write", writer::close);
  }

  /**
   * Releases the file when its content is no longer wanted, and does nothing if it is closed. An
   * object store keeps what it had at the last flush. Elsewhere some of the bytes may be there.
   */
  public synchronized void discard() {
    if (!closed) {
      closed = true;
      try {
        place.run("discard", writer::discard);
      } catch (MillraceException _) {
        // Nothing that was wanted is lost, and the reason for discarding matters more.
      }
    }
  }
}
