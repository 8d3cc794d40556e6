package dev.millrace.cli.scoring.parquet;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Reads ranges of a table's files, and keeps only the last of them open. */
final class OpenFile implements Closeable {
  /** A channel copies through a native buffer as large as the read, which it then keeps. */
  static final int MAX_READ = 1 << 20;

  private @Nullable Path path;
  private @Nullable SeekableByteChannel channel;

  long size(Path file) {
    try {
      return channel(file).size();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns an unbuffered stream, whose failures are unchecked so that no decoder hides them. */
  InputStream range(Path file, long start, long length) {
    return new InputStream() {
      private long done;

      @Override
      public int read() {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int count) {
        if (count == 0 || done == length) {
          return count == 0 ? 0 : -1;
        }
        try {
          int wanted = (int) Math.min(Math.min(count, MAX_READ), length - done);
          int read =
              channel(file).position(start + done).read(ByteBuffer.wrap(bytes, offset, wanted));
          done += Math.max(read, 0);
          return read;
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    };
  }

  /** Reads a number of bytes that has been checked against the file's size. */
  static byte[] read(InputStream in, int count) throws IOException {
    byte[] bytes = new byte[count];
    Damage.check(in.readNBytes(bytes, 0, count) == count, "it is cut short");
    return bytes;
  }

  private SeekableByteChannel channel(Path file) throws IOException {
    if (channel == null || !file.equals(path)) {
      close();
      channel = Files.newByteChannel(file);
      path = file;
    }
    return channel;
  }

  @Override
  public void close() throws IOException {
    SeekableByteChannel open = channel;
    channel = null;
    if (open != null) {
      open.close();
    }
  }
}
