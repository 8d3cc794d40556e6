package dev.millrace.accelerator.plugin;

import dev.millrace.types.StatusCode;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;

/** Keeps a plugin from being shut down while it is called, and from being called afterwards. */
final class Lifetime {
  private final ReentrantReadWriteLock lock = new ReentrantReadWriteLock();
  private boolean over;

  <T> T get(Supplier<T> call) {
    lock.readLock().lock();
    try {
      if (over) {
        throw StatusCode.FAILED_PRECONDITION.error("The plugin has been shut down.");
      }
      return call.get();
    } finally {
      lock.readLock().unlock();
    }
  }

  void run(Runnable call) {
    var _ =
        get(() -> {
          call.run();
          return true;
        });
  }

  /** Frees something, unless shutting down has done so. */
  void release(Runnable call) {
    lock.readLock().lock();
    try {
      if (!over) {
        call.run();
      }
    } finally {
      lock.readLock().unlock();
    }
  }

  /** Waits for calls in progress, and then runs the last ones. Only the first end counts. */
  void end(Runnable cleanup) {
    lock.writeLock().lock();
    try {
      if (!over) {
        cleanup.run();
      }
    } finally {
      over = true;
      lock.writeLock().unlock();
    }
  }
}
