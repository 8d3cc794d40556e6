package dev.millrace.format;

import dev.millrace.proto.Event;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;

/** A TensorBoard event file that is being written. Any thread may use it. */
public final class EventFile implements AutoCloseable {
  private static final String VERSION = "brain.Event:2";
  private static final AtomicLong OPENED = new AtomicLong();

  private final Path path;
  private final OutputStream out;
  private final RecordWriter records;
  private boolean closed;

  /** Starts a new file in a folder, creating that if needed. */
  public EventFile(Path folder) {
    // TensorBoard reads the files whose names contain "tfevents", in the order of those names.
    this.path =
        folder.resolve(
            String.format(
                Locale.ROOT,
                "events.out.tfevents.%010d.millrace.%d.%06d",
                Instant.now().getEpochSecond(),
                ProcessHandle.current().pid(),
                OPENED.getAndIncrement()));
    AtomicFile.createParents(path);
    try {
      this.out =
          new BufferedOutputStream(
              Files.newOutputStream(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE));
    } catch (IOException e) {
      throw FileErrors.writing(path, e);
    }
    this.records = new RecordWriter(out);
    write(Event.newBuilder().setFileVersion(VERSION));
  }

  public Path path() {
    return path;
  }

  /**
   * Stamps an event with the time, and hands it to the file system. A failure closes the file,
   * since nothing can be read that follows half a record.
   */
  public synchronized void write(Event.Builder event) {
    if (closed) {
      throw StatusCode.FAILED_PRECONDITION.error("%s has been closed.", path);
    }
    try {
      records.write(event.setWallTime(Instant.now().toEpochMilli() / 1e3).build().toByteArray());
      out.flush();
    } catch (IOException e) {
      MillraceException failure = FileErrors.writing(path, e);
      try {
        close();
      } catch (MillraceException again) {
        failure.addSuppressed(again);
      }
      throw failure;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    try {
      out.close();
    } catch (IOException e) {
      throw FileErrors.writing(path, e);
    }
  }
}
