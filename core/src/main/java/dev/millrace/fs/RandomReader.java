package dev.millrace.fs;

import static dev.millrace.host.Arguments.require;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * A file that is open for reading at any offset. It has no cursor, so threads may share it, and
 * interrupting one of them does not disturb the others.
 */
public final class RandomReader implements AutoCloseable {
  private final Place place;
  private final FileDriver.Reader reader;

  /** Keeps a driver from losing its file in the middle of a read. */
  private final ReadWriteLock use = new ReentrantReadWriteLock();

  private boolean closed;

  RandomReader(Place place, FileDriver.Reader reader) {
    this.place = place;
    this.reader = reader;
  }

  /**
   * Fills what remains of a buffer with the bytes at an offset.
   *
   * @throws MillraceException with OUT_OF_RANGE if the file ends first. The buffer then has the
   *     bytes that exist, its position has advanced by their count, and the reader stays usable.
   */
  public void read(long offset, ByteBuffer into) {
    require(offset >= 0, "Cannot read %s at the negative offset %d.", place.path(), offset);
    int wanted = into.remaining();
    do {
      int count = wanted - into.remaining();
      if (readSome(offset + count, into) < 0) {
        throw StatusCode.OUT_OF_RANGE.error(
            "%s has only %d of the %d bytes wanted at offset %d.",
            place.path(), count, wanted, offset);
      }
    } while (into.hasRemaining());
  }

  /** Reads at least one byte if there is room for it. Returns the count, or -1 at the end. */
  int readSome(long offset, ByteBuffer into) {
    return whileOpen(() -> {
      int count = 0;
      while (count == 0 && into.hasRemaining()) {
        count = reader.read(offset, into);
      }
      return count;
    });
  }

  /** Returns the length of the file. */
  public long size() {
    return whileOpen(() -> {
      Long size = place.askIfOffered("read", reader::size);
      return size != null ? size : place.stat().length();
    });
  }

  private <T> T whileOpen(Place.Query<T> query) {
    use.readLock().lock();
    try {
      if (closed) {
        throw FileOps.closed(place);
      }
      return place.ask("read", query);
    } finally {
      use.readLock().unlock();
    }
  }

  /** Waits for reads in progress, and releases the file. A second call does nothing. */
  @Override
  public void close() {
    use.writeLock().lock();
    try {
      if (!closed) {
        closed = true;
        place.run("close", reader::close);
      }
    } finally {
      use.writeLock().unlock();
    }
  }
}
