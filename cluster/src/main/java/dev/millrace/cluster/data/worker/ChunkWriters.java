package dev.millrace.cluster.data.worker;

import dev.millrace.format.snapshot.ElementWriter;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Waiting;
import dev.millrace.kernel.data.Elements;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;

/**
 * Writes the chunks of one commit beside the pipeline's thread. Elements go to the first chunk, and
 * to further ones only while encoding and compressing cannot keep up. One thread uses it at a time.
 */
final class ChunkWriters implements AutoCloseable {
  private static final int BATCH_ELEMENTS = 1024;
  private static final int BATCH_VARIANTS = 16;
  private static final int BATCH_BYTES = 1 << 19;
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          Thread.ofPlatform().daemon().name("millrace-chunk-", 0).factory());

  private final IntFunction<ElementWriter> open;
  private final int mostChunks;
  private final List<ElementWriter> chunks = new ArrayList<>();

  /** For each chunk, the writing of the last batch that it was given. */
  private final List<CompletableFuture<?>> writing = new ArrayList<>();

  private List<HostTensor[]> batch = new ArrayList<>();
  private long batchBytes;
  private long bytes;

  /** Writes to the files that {@code open} starts, by their number from 0. */
  ChunkWriters(IntFunction<ElementWriter> open, int mostChunks) {
    this.open = open;
    this.mostChunks = mostChunks;
  }

  void write(HostTensor[] element) {
    batch.add(element);
    batchBytes += Elements.byteSize(element);
    if (batch.size() >= mostElements(element) || batchBytes >= BATCH_BYTES) {
      handOver(mostChunks);
    }
  }

  /** The size of a variant, such as a ragged tensor, is not known before it is encoded. */
  private static int mostElements(HostTensor[] element) {
    for (HostTensor component : element) {
      if (component.dtype() == DType.VARIANT) {
        return BATCH_VARIANTS;
      }
    }
    return BATCH_ELEMENTS;
  }

  /** Returns the size of the elements so far, in memory. */
  long bytes() {
    return bytes + batchBytes;
  }

  private void handOver(int limit) {
    int free = freeChunk(limit);
    ElementWriter chunk = chunks.get(free);
    List<HostTensor[]> elements = batch;
    writing.set(free, CompletableFuture.runAsync(() -> elements.forEach(chunk::write), THREADS));
    batch = new ArrayList<>();
    bytes += batchBytes;
    batchBytes = 0;
  }

  private int freeChunk(int limit) {
    while (true) {
      for (int i = 0; i < chunks.size(); i++) {
        if (writing.get(i).isDone()) {
          await(writing.get(i));
          return i;
        }
      }
      if (chunks.size() < limit) {
        chunks.add(open.apply(chunks.size()));
        writing.add(CompletableFuture.completedFuture(true));
        return chunks.size() - 1; // Even if another is free by now: no chunk may stay empty.
      }
      await(CompletableFuture.anyOf(writing.toArray(CompletableFuture<?>[]::new)));
    }
  }

  private static void await(CompletableFuture<?> work) {
    try {
      work.join();
    } catch (CompletionException e) {
      throw Waiting.failure(e);
    }
  }

  /** Forces the chunks to disk under their names, and returns how many elements each holds. */
  List<Long> finish() {
    if (!batch.isEmpty()) {
      handOver(1);
    }
    writing.forEach(ChunkWriters::await);
    chunks.forEach(ElementWriter::commit);
    return chunks.stream().map(ElementWriter::count).toList();
  }

  /** Discards the chunks that have not been finished. */
  @Override
  public void close() {
    writing.forEach(work -> work.exceptionally(_ -> null).join());
    chunks.forEach(ElementWriter::close);
  }
}
