package dev.millrace.cpu.loops;

import dev.millrace.expr.Formula;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The working rows of a {@link StagedLoop}. Those at even places hold floats, the others ints. */
final class StageRows implements AutoCloseable {
  static final int LENGTH = 2048;

  /** With its header a row fills whole cache lines, so rows made together are aligned alike. */
  private static final int PADDED_LENGTH = LENGTH + 12;

  private static final AtomicReferenceArray<StageRows> FREE =
      new AtomicReferenceArray<>(4 * Runtime.getRuntime().availableProcessors());

  /** The offsets of any stage, which has fewer outputs than a formula may have inputs. */
  private static final int[] ZEROS = new int[2 * Formula.MAX_INPUTS];

  private final Object[] operands = new Object[ZEROS.length];
  private Object[] rows = {};
  private MemorySegment[] segments = {};

  private StageRows() {}

  /** Returns at least so many dirty rows, which are the caller's until it closes them. */
  static StageRows take(int count) {
    StageRows free = FREE.getAndSet(slot(), null);
    StageRows taken = free != null ? free : new StageRows();
    if (taken.rows.length < count) {
      taken.allocate(count);
    }
    return taken;
  }

  private void allocate(int count) {
    rows = new Object[count];
    Arrays.setAll(rows, i -> i % 2 == 0 ? new float[PADDED_LENGTH] : new int[PADDED_LENGTH]);
    segments = new MemorySegment[count];
    Arrays.setAll(
        segments,
        i ->
            rows[i] instanceof float[] floats
                ? MemorySegment.ofArray(floats)
                : MemorySegment.ofArray((int[]) rows[i]));
  }

  float[] floats(int row) {
    return (float[]) rows[row];
  }

  /** Runs a loop whose operands are the starts of these rows. */
  void run(Loop loop, int[] which, int count) {
    for (int i = 0; i < which.length; i++) {
      operands[i] = rows[which[i]];
    }
    loop.run(operands, ZEROS, count);
  }

  /** Copies the bits of floats to ints, or the other way. */
  void copyBits(int from, int to, int count) {
    MemorySegment.copy(segments[from], 0, segments[to], 0, (long) Float.BYTES * count);
  }

  @Override
  public void close() {
    FREE.setRelease(slot(), this);
  }

  private static int slot() {
    return (int) (Thread.currentThread().threadId() % FREE.length());
  }
}
