package dev.millrace.s3;

import dev.millrace.fs.FileDriver;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Writes an object, which changes only at a flush or the close. Objects cannot grow, so each flush
 * makes a new one: from memory while it is small, and later from a copy that the store makes of the
 * last one.
 */
final class ObjectWriter implements FileDriver.Writer {
  /** An upload has at most 10,000 parts, so they grow: to 2.5 TB in all. */
  private static final int PARTS_PER_DOUBLING = 1000;

  private static final int MAX_DOUBLINGS = 6;

  private final S3Client client;
  private final Location at;
  private final int partBytes;
  private boolean replace;

  /** The content is that of {@code start}, then the parts of the upload, then the buffer. */
  private @Nullable StoredObject start;

  private @Nullable Upload upload;
  private byte[] buffer = new byte[0];
  private int buffered;
  private long length;
  private boolean changed = true;

  ObjectWriter(S3Client client, Location at, int partBytes, boolean replace) {
    this.client = client;
    this.at = at;
    this.partBytes = partBytes;
    this.replace = replace;
  }

  /** Takes an object's bytes as the first of this one. */
  void startWith(StoredObject object) {
    length = object.size();
    changed = !object.at().equals(at);
    if (length >= partBytes) {
      start = object;
    } else {
      buffered = (int) length;
      buffer = object.read(client, 0, buffered);
    }
  }

  @Override
  public void append(ByteBuffer bytes) {
    while (bytes.hasRemaining()) {
      int parts = upload == null ? 0 : upload.parts();
      int limit = partBytes << Math.min(parts / PARTS_PER_DOUBLING, MAX_DOUBLINGS);
      if (buffered == limit) {
        sendBuffer();
        buffer = new byte[limit];
      }
      int count = Math.min(bytes.remaining(), limit - buffered);
      if (buffered + count > buffer.length) {
        buffer = Arrays.copyOf(buffer, Math.clamp(2L * buffer.length, buffered + count, limit));
      }
      bytes.get(buffer, buffered, count);
      buffered += count;
      length += count;
      changed = true;
    }
  }

  private Upload sendBuffer() {
    if (upload == null) {
      upload = new Upload(client, at);
      if (start != null) {
        upload.addCopy(start);
      }
    }
    if (buffered > 0) {
      upload.add(buffer, buffered);
      buffer = new byte[0];
      buffered = 0;
    }
    return upload;
  }

  @Override
  public void flush() {
    if (!changed) {
      return;
    }
    if (start == null && upload == null) {
      new Upload(client, at).put(buffer, buffered, replace);
    } else {
      start = new StoredObject(at, sendBuffer().complete(replace), length);
      upload = null;
    }
    replace = true;
    changed = false;
  }

  @Override
  public void close() {
    try {
      flush();
    } finally {
      discard();
    }
  }

  @Override
  public void discard() {
    buffer = new byte[0];
    if (upload != null) {
      upload.abort();
      upload = null;
    }
  }
}
