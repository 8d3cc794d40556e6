package dev.millrace.kernel.lookup;

import java.util.concurrent.locks.StampedLock;
import java.util.function.Supplier;

/** Runs any number of readers at a time, or one writer. */
final class ReadersOrWriter {
  private final StampedLock lock = new StampedLock();

  <T> T get(Supplier<T> reader) {
    long stamp = lock.readLock();
    try {
      return reader.get();
    } finally {
      lock.unlock(stamp);
    }
  }

  void read(Runnable reader) {
    run(lock.readLock(), reader);
  }

  void write(Runnable writer) {
    run(lock.writeLock(), writer);
  }

  private void run(long stamp, Runnable action) {
    try {
      action.run();
    } finally {
      lock.unlock(stamp);
    }
  }
}
