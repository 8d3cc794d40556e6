package dev.millrace.simd;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs a formula on a loop that is quick from the start, until C2 has compiled its vector loop.
 *
 * <p>Vector API code is about a hundred times slower before that, so real data never meets it cold.
 * Once enough work has come by to pay for the compilation, the vector loop is generated and given a
 * {@link Rehearsal} between real calls. Both loops give the same bits, so timing never shows in a
 * result.
 */
final class TieredLoop extends Loop {
  // Elements before the first rehearsal. A chain can wait, since its steps already run on vectors.
  private static final long PATIENCE_OF_OP = 1 << 19;
  private static final long PATIENCE_OF_CHAIN = 1 << 21;

  private static final int ELEMENTS_BETWEEN_REHEARSALS = 1 << 13;

  /** What a call costs, in elements, apart from its elements. */
  private static final int CALL_COST = 32;

  private final Formula formula;
  private final Loop first;
  private final AtomicBoolean rehearsing = new AtomicBoolean();
  private @Nullable Rehearsal rehearsal;
  private volatile @Nullable Hot hot;

  /** Updated without a lock: a lost update only delays the next rehearsal. */
  private long credit;

  /** A loop over whole vectors, and one for the elements that remain. */
  private record Hot(Loop vectors, int lanes, Loop rest) {}

  TieredLoop(Formula formula, Loop first) {
    this.formula = formula;
    this.first = first;
    this.credit = -(formula.direct() ? PATIENCE_OF_OP : PATIENCE_OF_CHAIN);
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
    if (!WarmUp.isWorthRehearsing(2L * count)) {
      return;
    }
    credit += (long) count + CALL_COST;
    if (credit > 0 && rehearsing.compareAndSet(false, true)) {
      try {
        rehearse();
      } finally {
        rehearsing.set(false);
      }
    }
  }

  private void rehearse() {
    if (rehearsal == null) {
      VectorModule.load();
      rehearsal = new Rehearsal(formula);
    }
    // The pauses grow, so that waiting for a busy compiler costs less and less.
    long pause = ELEMENTS_BETWEEN_REHEARSALS * (1 + rehearsal.rounds() / 16);
    for (long due = Math.min(1 + credit / pause, 8); due > 0 && hot == null; due--) {
      if (rehearsal.showsCompiled()) {
        Loop rest = formula.direct() ? first : LoopGenerator.scalar(formula);
        hot = new Hot(rehearsal.loop(), VectorEmitter.lanes(), rest);
      }
    }
    credit = -pause;
  }
}
