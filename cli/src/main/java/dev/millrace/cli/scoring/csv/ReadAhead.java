package dev.millrace.cli.scoring.csv;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads the next block of items on another thread, while the caller works through the last. No
 * thread waits for the caller, so there is nothing to close. A failure is thrown in its turn.
 */
final class ReadAhead<T> {
  private static final int BLOCK_CHARACTERS = 1 << 18;
  private static final int BLOCK_ITEMS = 1 << 11;

  private final Supplier<@Nullable T> source;
  private final ToLongFunction<T> length;
  private Block current = new Block();
  private @Nullable CompletableFuture<Block> upcoming;

  /**
   * @param source gives the items, and then null
   */
  ReadAhead(Supplier<@Nullable T> source, ToLongFunction<T> length) {
    this.source = source;
    this.length = length;
  }

  /** Returns the next item, or null at the end. */
  @Nullable T next() {
    if (current.items.isEmpty() && !current.last) {
      current = upcoming == null ? read() : upcoming.join();
      upcoming = current.last ? null : CompletableFuture.supplyAsync(this::read);
    }
    T item = current.items.poll();
    if (item == null && current.failure instanceof RuntimeException e) {
      throw e;
    }
    if (item == null && current.failure instanceof Error e) {
      throw e;
    }
    return item;
  }

  private Block read() {
    var block = new Block();
    try {
      for (long total = 0; total < BLOCK_CHARACTERS && block.items.size() < BLOCK_ITEMS; ) {
        T item = source.get();
        if (item == null) {
          block.last = true;
          break;
        }
        block.items.add(item);
        total += length.applyAsLong(item);
      }
    } catch (RuntimeException | Error e) {
      block.failure = e;
      block.last = true;
    }
    return block;
  }

  private final class Block {
    final Queue<T> items = new ArrayDeque<>();
    boolean last;
    @Nullable Throwable failure;
  }
}
