package dev.millrace.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Writes through a {@code java.nio} channel, with a buffer. */
final class ChannelWriter implements FileDriver.Writer {
  private static final int BUFFER_BYTES = 1 << 16;

  /** The JDK passes a heap buffer through native memory of the same size, which it then keeps. */
  private static final int MAX_WRITE = 1 << 20;

  private final Path file;
  private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
  private SeekableByteChannel channel;

  ChannelWriter(Path file, OpenOption... options) throws IOException {
    this.file = file;
    this.channel = Files.newByteChannel(file, options);
  }

  @Override
  public void append(ByteBuffer bytes) throws IOException {
    if (bytes.remaining() > buffer.remaining()) {
      drain();
    }
    if (bytes.remaining() < BUFFER_BYTES) {
      buffer.put(bytes);
    } else {
      write(bytes);
    }
  }

  private void drain() throws IOException {
    write(buffer.flip());
    buffer.clear();
  }

  private void write(ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      if (!channel.isOpen()) {
        channel = Files.newByteChannel(file, StandardOpenOption.WRITE, StandardOpenOption.APPEND);
      }
      int at = bytes.position();
      bytes.position(at + channel.write(bytes.slice(at, Math.min(bytes.remaining(), MAX_WRITE))));
    }
  }

  @Override
  public void flush() throws IOException {
    drain();
    if (NioDriver.isZip(file.getFileSystem())) {
      channel.close(); // Nothing else makes an entry of a zip file visible.
    }
  }

  @Override
  public void sync() throws IOException {
    if (channel instanceof FileChannel disk) {
      disk.force(true);
    }
  }

  @Override
  public void close() throws IOException {
    try {
      drain();
    } finally {
      channel.close();
    }
  }

  @Override
  public void discard() throws IOException {
    channel.close();
  }
}
