package dev.millrace.fs;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Reads a local file. An interrupt closes a {@code FileChannel} for every thread, and a {@code
 * RandomAccessFile} has a cursor. An asynchronous channel has neither fault, and with an executor
 * that runs tasks in place it costs no more.
 */
final class LocalReader implements FileDriver.Reader {
  /** The JDK passes a heap buffer through native memory of the same size, which it then keeps. */
  private static final int MAX_READ = 1 << 20;

  private static final ExecutorService IN_PLACE = new InPlace();

  private final AsynchronousFileChannel channel;

  LocalReader(Path file) throws IOException {
    this.channel = AsynchronousFileChannel.open(file, Set.of(StandardOpenOption.READ), IN_PLACE);
  }

  @Override
  public int read(long offset, ByteBuffer into) throws IOException {
    int room = (int) Math.min(Math.min(into.remaining(), MAX_READ), Long.MAX_VALUE - offset);
    if (room == 0) {
      return -1;
    }
    Future<Integer> outcome = channel.read(into.slice(into.position(), room), offset);
    try {
      int count = outcome.get();
      into.position(into.position() + Math.max(count, 0));
      return count;
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the thread was interrupted");
    }
  }

  @Override
  public long size() throws IOException {
    return channel.size();
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private static final class InPlace extends AbstractExecutorService {
    @Override
    public void execute(Runnable task) {
      task.run();
    }

    @Override
    public void shutdown() {}

    @Override
    public List<Runnable> shutdownNow() {
      return List.of();
    }

    @Override
    public boolean isShutdown() {
      return false;
    }

    @Override
    public boolean isTerminated() {
      return false;
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) {
      return false;
    }
  }
}
