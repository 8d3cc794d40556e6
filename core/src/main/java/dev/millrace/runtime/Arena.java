package dev.millrace.runtime;

import dev.millrace.host.HostTensor;
import dev.millrace.host.PooledBuffer;
import dev.millrace.host.SpareMemory;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A pool of arrays for one run at a time. The one freed last is reused first, since it is in cache.
 *
 * <p>An array that is not in use is held softly, and between runs it counts against {@link
 * SpareMemory}.
 */
final class Arena {
  /** The collector handles smaller arrays faster than any pool. */
  private static final int MIN_POOLED_BYTES = 512;

  /** How many times longer than its tensor an array may be. */
  private static final int MAX_SLACK = 4;

  /** How many times the peak of the bytes in use may be kept free. */
  private static final int MAX_SPARE = 3;

  private final class Buffer extends PooledBuffer {
    final Storage storage;
    final int length;
    final long bytes;

    /** While it is in use, its tensors keep the array from being collected. */
    final SoftReference<Object> array;

    long lastUse;

    Buffer(DType dtype, Object array, int length) {
      this.storage = Storage.of(dtype);
      this.array = new SoftReference<>(array);
      this.length = length;
      this.bytes = (long) length * dtype.byteSize();
    }

    @Override
    protected void giveBack() {
      usedBytes -= bytes;
      lastUse = now;
      free.add(this);
      freeBytes += bytes;
      Object elements = poisons ? array.get() : null;
      if (elements != null) {
        poison(elements);
      }
    }

    @Override
    protected void onKept() {
      usedBytes -= bytes;
    }

    @Override
    public boolean isWritable() {
      return true;
    }
  }

  /** The free buffers, oldest first. */
  private final List<Buffer> free = new ArrayList<>();

  private final boolean poisons;
  private long freeBytes;
  private long usedBytes;
  private long peakUsedBytes;
  private long reservedBytes;
  private long now = SpareMemory.now();

  Arena(boolean poisons) {
    this.poisons = poisons;
  }

  /** Returns a tensor with arbitrary contents, which nothing holds yet. */
  HostTensor take(DType dtype, Shape shape) {
    int size = Storage.sizeOf(shape);
    Storage storage = Storage.of(dtype);
    if (storage == Storage.OBJECT
        || ((long) size * dtype.byteSize() < MIN_POOLED_BYTES && !poisons)) {
      return HostTensor.zeros(dtype, shape);
    }
    for (int i = free.size() - 1; i >= 0; i--) {
      Buffer buffer = free.get(i);
      if (buffer.storage == storage && buffer.length >= size && buffer.length / MAX_SLACK <= size) {
        free.remove(i);
        freeBytes -= buffer.bytes;
        Object array = buffer.array.get();
        if (array != null) {
          return handOut(dtype, shape, array, buffer);
        }
      }
    }
    int length = poisons ? size + 3 : size;
    long mostSpare =
        MAX_SPARE * Math.max(peakUsedBytes, usedBytes + (long) size * dtype.byteSize());
    if (freeBytes > mostSpare) {
      // Sizes keep growing, as a decoder's cache does: drop old arrays, and leave room to grow.
      shrinkTo(mostSpare / 2);
      length = (int) Math.min(Storage.MAX_ELEMENTS, (long) length + length / 8);
    }
    Object array = Storage.allocate(dtype, length);
    if (poisons) {
      poison(array);
    }
    return handOut(dtype, shape, array, new Buffer(dtype, array, length));
  }

  private HostTensor handOut(DType dtype, Shape shape, Object array, Buffer buffer) {
    usedBytes += buffer.bytes;
    peakUsedBytes = Math.max(peakUsedBytes, usedBytes);
    return HostTensor.pooled(dtype, shape, array, buffer);
  }

  /** Between runs, lets go of stale arrays and of those that the process has no budget for. */
  void settle() {
    usedBytes = 0; // A run that failed gave nothing back.
    if (now != SpareMemory.now()) {
      now = SpareMemory.now();
      free.removeIf(buffer -> SpareMemory.isStale(buffer.lastUse));
      freeBytes = free.stream().mapToLong(buffer -> buffer.bytes).sum();
      peakUsedBytes = Math.min(peakUsedBytes, freeBytes);
    }
    if (freeBytes > reservedBytes) {
      reservedBytes += SpareMemory.reserve(freeBytes - reservedBytes);
      shrinkTo(reservedBytes);
    }
    if (freeBytes < reservedBytes) {
      SpareMemory.release(reservedBytes - freeBytes);
      reservedBytes = freeBytes;
    }
  }

  /** Returns the size of the arrays that are not in use. */
  long spareBytes() {
    return freeBytes;
  }

  /** Frees every array. */
  void discard() {
    shrinkTo(0);
    settle();
  }

  /** Drops the arrays that have been unused the longest. */
  private void shrinkTo(long bytes) {
    int count = 0;
    while (freeBytes > bytes) {
      freeBytes -= free.get(count++).bytes;
    }
    free.subList(0, count).clear();
  }

  private static void poison(Object array) {
    switch (array) {
      case float[] a -> Arrays.fill(a, Float.NaN);
      case double[] a -> Arrays.fill(a, Double.NaN);
      case byte[] a -> Arrays.fill(a, (byte) 0x5a);
      case short[] a -> Arrays.fill(a, (short) 0x7fda);
      case int[] a -> Arrays.fill(a, 0x5a5a5a5a);
      case long[] a -> Arrays.fill(a, 0x7fda5a5a7fda5a5aL);
      default -> Arrays.fill((boolean[]) array, true);
    }
  }
}
