package dev.millrace.s3;

import dev.millrace.fs.FileDriver;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Reads an object in ranges. While reads follow one another the ranges double, and the next is
 * fetched before it is needed; after a jump they start small again.
 */
final class ObjectReader implements FileDriver.Reader {
  private static final int MIN_BLOCK = 256 << 10;
  private static final int MAX_BLOCK = 4 << 20;

  private record Block(long start, int length, Future<byte[]> bytes) {
    long end() {
      return start + length;
    }

    /** A block that failed holds nothing, so that the next read asks again. */
    boolean holds(long offset) {
      return start <= offset && offset < end() && bytes.state() != Future.State.FAILED;
    }
  }

  private final S3Client client;
  private final StoredObject object;
  private Block current;
  private @Nullable Block ahead;

  ObjectReader(S3Client client, Location at) {
    StoredObject.Range first = StoredObject.open(client, at, MIN_BLOCK);
    this.client = client;
    this.object = first.object();
    this.current =
        new Block(0, first.bytes().length, CompletableFuture.completedFuture(first.bytes()));
  }

  @Override
  public int read(long offset, ByteBuffer into) {
    if (offset >= object.size()) {
      return -1;
    }
    Block block = blockAt(offset, into.remaining());
    int count = (int) Math.min(into.remaining(), block.end() - offset);
    into.put(Background.await(block.bytes), (int) (offset - block.start), count);
    return count;
  }

  private synchronized Block blockAt(long offset, int wanted) {
    if (current.holds(offset)) {
      return current;
    }
    boolean follows = offset == current.end();
    if (ahead != null && ahead.holds(offset)) {
      current = ahead;
      follows = true;
    } else {
      close();
      current = fetch(offset, Math.max(wanted, follows ? 2 * current.length : 0));
    }
    ahead =
        follows && current.end() < object.size() ? fetch(current.end(), 2 * current.length) : null;
    return current;
  }

  private Block fetch(long start, int wanted) {
    int length = (int) Math.min(Math.clamp(wanted, MIN_BLOCK, MAX_BLOCK), object.size() - start);
    return new Block(start, length, Background.start(() -> object.read(client, start, length)));
  }

  @Override
  public long size() {
    return object.size();
  }

  /** Stops reading ahead. No thread waits for that block. */
  @Override
  public synchronized void close() {
    if (ahead != null) {
      ahead.bytes.cancel(true);
      ahead = null;
    }
  }
}
