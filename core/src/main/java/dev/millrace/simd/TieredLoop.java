package dev.millrace.simd;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs a formula on a loop that is quick from the start, until its vector loop is quicker.
 *
 * <p>Vector API code is about a hundred times slower before C2 has compiled it, so real data never
 * meets it cold. Once enough work has come by to pay for the compilation, the vector loop is
 * generated and rehearsed on a few dummy elements between real calls, and takes over when it wins
 * the rehearsal. Both loops give the same bits, so timing never shows in a result.
 */
final class TieredLoop extends Loop {
  private static final long ELEMENTS_BEFORE_REHEARSAL = 1 << 22;
  private static final int ELEMENTS_BETWEEN_REHEARSALS = 1 << 14;
  private static final int CALLS_PER_REHEARSAL = 64;

  /** What a call costs, in elements, apart from its elements. */
  private static final int CALL_COST = 32;

  private final Formula formula;
  private final Loop first;
  private final AtomicBoolean rehearsing = new AtomicBoolean();
  private @Nullable Rehearsal rehearsal;
  private volatile @Nullable Hot hot;

  /** Updated without a lock: a lost update only delays the next rehearsal. */
  private long credit = -ELEMENTS_BEFORE_REHEARSAL;

  /** A loop over whole vectors, and one for the elements that remain. */
  private record Hot(Loop vectors, int lanes, Loop rest) {}

  TieredLoop(Formula formula, Loop first) {
    this.formula = formula;
    this.first = first;
  }

  @Override
  public void run(
      Object x, int xAt, Object y, int yAt, Object z, int zAt, Object out, int outAt, int count) {
    Hot loops = hot;
    if (loops == null) {
      first.run(x, xAt, y, yAt, z, zAt, out, outAt, count);
      account(count);
      return;
    }
    int whole = count & -loops.lanes;
    if (whole > 0) {
      loops.vectors.run(x, xAt, y, yAt, z, zAt, out, outAt, whole);
    }
    if (whole < count) {
      int xRest = skip(0, xAt, whole);
      int yRest = skip(1, yAt, whole);
      loops.rest.run(x, xRest, y, yRest, z, skip(2, zAt, whole), out, outAt + whole, count - whole);
    }
  }

  @Override
  public void run(Object[] arrays, int[] offsets, int count) {
    if (formula.direct()) {
      super.run(arrays, offsets, count);
      return;
    }
    Hot loops = hot;
    if (loops == null) {
      first.run(arrays, offsets, count);
      account(count);
      return;
    }
    int whole = count & -loops.lanes;
    if (whole > 0) {
      loops.vectors.run(arrays, offsets, whole);
    }
    if (whole < count) {
      for (int i = 0; i < offsets.length; i++) {
        offsets[i] = skip(i, offsets[i], whole);
      }
      loops.rest.run(arrays, offsets, count - whole);
    }
  }

  private int skip(int operand, int offset, int count) {
    return formula.isUniform(operand) ? offset : offset + count;
  }

  boolean isHot() {
    return hot != null;
  }

  private void account(int count) {
    credit += count + CALL_COST;
    if (credit > 0 && rehearsing.compareAndSet(false, true)) {
      try {
        if (rehearsal == null) {
          rehearsal = new Rehearsal();
        }
        rehearsal.run();
      } finally {
        rehearsing.set(false);
      }
    }
  }

  private final class Rehearsal {
    private final int lanes = VectorEmitter.lanes();
    private final Loop vectors = LoopGenerator.vector(formula);
    private final Object[] arrays = new Object[formula.operandCount()];
    private final int[] offsets = new int[arrays.length];
    private long timeToBeat = Long.MAX_VALUE;
    private long rounds;

    Rehearsal() {
      for (int i = 0; i < arrays.length; i++) {
        boolean isBoolean = formula.operand(i).type == Term.Type.BOOL;
        arrays[i] = isBoolean ? new boolean[2 * lanes] : new float[2 * lanes];
      }
    }

    void run() {
      long quickest = Long.MAX_VALUE;
      // The pauses grow, so that a loop which never wins costs less and less.
      long pause = ELEMENTS_BETWEEN_REHEARSALS * (1 + rounds / 128);
      for (long due = Math.min(1 + credit / pause, 16); due > 0; due--, rounds++) {
        quickest = Math.min(quickest, time(vectors));
      }
      credit = -pause;
      timeToBeat = Math.min(timeToBeat, time(first));
      // On so few elements a compiled loop may only draw, but a cold one loses by far.
      if (rounds > 8 && quickest < 2 * timeToBeat) {
        hot = new Hot(vectors, lanes, formula.direct() ? first : LoopGenerator.scalar(formula));
      }
    }

    private long time(Loop loop) {
      long start = System.nanoTime();
      for (int i = 0; i < CALLS_PER_REHEARSAL; i++) {
        loop.run(arrays, offsets, 2 * lanes);
      }
      return System.nanoTime() - start;
    }
  }
}
