package dev.millrace.runtime;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** A bounded set of idle arenas. It is not per thread, since callers may be virtual threads. */
final class ArenaPool {
  /** Entries are this far apart, so that threads do not contend for a cache line. */
  private static final int SPACING = 16;

  private final int capacity = 2 * Runtime.getRuntime().availableProcessors();
  private final AtomicReferenceArray<@Nullable Arena> idle =
      new AtomicReferenceArray<>(capacity * SPACING);
  private final boolean poisons;

  ArenaPool(boolean poisons) {
    this.poisons = poisons;
  }

  Arena take() {
    for (int i = 0, home = home(); i < capacity; i++) {
      int at = (home + i) % capacity * SPACING;
      Arena arena = idle.get(at);
      if (arena != null && idle.compareAndSet(at, arena, null)) {
        return arena;
      }
    }
    return new Arena(poisons);
  }

  void give(Arena arena) {
    arena.endRun();
    for (int i = 0, home = home(); i < capacity; i++) {
      if (idle.compareAndSet((home + i) % capacity * SPACING, null, arena)) {
        return;
      }
    }
  }

  /** A thread tends to get back the arena that it used last. */
  private int home() {
    return (int) (Thread.currentThread().threadId() % capacity);
  }
}
