package dev.millrace.runtime;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Loan;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The arrays that one run at a time borrows. The one given back last, still in cache, goes first.
 */
final class Arena {
  /** The collector handles smaller arrays faster than any pool. */
  private static final int MIN_POOLED_ELEMENTS = 128;

  /** How many times longer than its tensor an array may be. */
  private static final int MAX_SLACK = 4;

  private static final int MAX_IDLE_RUNS = 64;
  private static final long MAX_RETAINED_BYTES = Runtime.getRuntime().maxMemory() / 4;

  private final class Buffer extends Loan {
    final Storage storage;
    final Object array;
    final int length;
    final long bytes;
    long lastRun;

    Buffer(DType dtype, int length) {
      this.storage = Storage.of(dtype);
      this.array = Storage.allocate(dtype, length);
      this.length = length;
      this.bytes = (long) length * dtype.byteSize();
    }

    @Override
    protected void giveBack() {
      lastRun = runs;
      free.add(this);
      freeBytes += bytes;
      if (poisons) {
        poison(array);
      }
    }

    @Override
    public boolean isWritable() {
      return true;
    }
  }

  private final List<Buffer> free = new ArrayList<>();
  private final boolean poisons;
  private long freeBytes;
  private long runs;

  Arena(boolean poisons) {
    this.poisons = poisons;
  }

  /** Returns a tensor with arbitrary contents, which nothing holds yet. */
  HostTensor take(DType dtype, Shape shape) {
    int size = Storage.sizeOf(shape);
    Storage storage = Storage.of(dtype);
    if (storage == Storage.OBJECT || (size < MIN_POOLED_ELEMENTS && !poisons)) {
      return HostTensor.zeros(dtype, shape);
    }
    for (int i = free.size() - 1; i >= 0; i--) {
      Buffer buffer = free.get(i);
      if (buffer.storage == storage && buffer.length >= size && buffer.length / MAX_SLACK <= size) {
        free.remove(i);
        freeBytes -= buffer.bytes;
        return HostTensor.onLoan(dtype, shape, buffer.array, buffer);
      }
    }
    var buffer = new Buffer(dtype, poisons ? size + 3 : size);
    if (poisons) {
      poison(buffer.array);
    }
    return HostTensor.onLoan(dtype, shape, buffer.array, buffer);
  }

  /** Lets go of the arrays that recent runs have not used, or of all if there are too many. */
  void endRun() {
    if (++runs % MAX_IDLE_RUNS == 0 || freeBytes > MAX_RETAINED_BYTES) {
      boolean isTooLarge = freeBytes > MAX_RETAINED_BYTES;
      free.removeIf(buffer -> isTooLarge || buffer.lastRun < runs - MAX_IDLE_RUNS);
      freeBytes = free.stream().mapToLong(buffer -> buffer.bytes).sum();
    }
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
