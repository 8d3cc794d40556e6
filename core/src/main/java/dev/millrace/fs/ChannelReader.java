package dev.millrace.fs;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads through another provider's channel, which is opened again if an interrupt closes it. */
final class ChannelReader implements FileDriver.Reader {
  private final Path file;
  private SeekableByteChannel channel;

  ChannelReader(Path file) throws IOException {
    this.file = file;
    this.channel = Files.newByteChannel(file);
  }

  private SeekableByteChannel open() throws IOException {
    if (!channel.isOpen()) {
      channel = Files.newByteChannel(file);
    }
    return channel;
  }

  @Override
  public synchronized int read(long offset, ByteBuffer into) throws IOException {
    return offset >= size() ? -1 : open().position(offset).read(into);
  }

  @Override
  public synchronized long size() throws IOException {
    return open().size();
  }

  @Override
  public synchronized void close() throws IOException {
    channel.close();
  }
}
