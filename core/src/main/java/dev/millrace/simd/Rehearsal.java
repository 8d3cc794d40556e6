package dev.millrace.simd;

import java.util.Arrays;

/**
 * Gets the vector loop of a formula compiled by C2, and notices when it has been.
 *
 * <p>HotSpot compiles a method after some thousands of calls, whatever they do. So nearly all calls
 * here are empty, and only a few run the body, to keep it from being compiled as dead code. Running
 * it more would also send the Vector API's slow fallback code through the compiler.
 */
final class Rehearsal {
  private static final int CALLS = 512;

  /** The method that stores a mask is inlined only where it runs once in four calls or more. */
  private static final int CALLS_PER_MASK_STORE = 8;

  private static final int VECTORS = 3;

  /** A compiled vector instruction takes less, and one that allocates its result takes more. */
  private static final int NANOS_PER_INSTRUCTION = 4;

  private final Loop loop;
  private final int count = VECTORS * VectorEmitter.lanes();
  private final Object[] arrays;
  private final int[] offsets;
  private final long compiledNanos;
  private final boolean storesMask;
  private long rounds;

  Rehearsal(Formula formula) {
    loop = LoopGenerator.vector(formula);
    arrays = new Object[formula.operandCount()];
    offsets = new int[arrays.length];
    for (int i = 0; i < arrays.length; i++) {
      if (formula.operand(i).type == Term.Type.BOOL) {
        arrays[i] = new boolean[count];
      } else {
        float[] ones = new float[count];
        Arrays.fill(ones, 1);
        arrays[i] = ones;
        offsets[i] = formula.isUniform(i) ? Loop.uniform(1) : 0;
      }
    }
    boolean masks = false;
    for (Term output : formula.outputs()) {
      masks |= output.type == Term.Type.BOOL;
    }
    storesMask = masks;
    int instructions = formula.schedule().size() + formula.outputs().size();
    compiledNanos = (long) NANOS_PER_INSTRUCTION * VECTORS * instructions;
  }

  Loop loop() {
    return loop;
  }

  long rounds() {
    return rounds;
  }

  /** Runs one round, and tells whether the loop ran as only compiled code can. */
  boolean showsCompiled() {
    rounds++;
    for (int i = 0; i < CALLS; i++) {
      loop.run(arrays, offsets, storesMask && i % CALLS_PER_MASK_STORE == 0 ? count : 0);
    }
    // A machine too slow for the limit meets it later, when compilation has long finished.
    return nanos(count) - nanos(0) < compiledNanos * (1 + rounds / 1024) && rounds > 1;
  }

  /** The first of two calls may find its code and data out of the cache. */
  private long nanos(int elements) {
    long start = System.nanoTime();
    loop.run(arrays, offsets, elements);
    long middle = System.nanoTime();
    loop.run(arrays, offsets, elements);
    return Math.min(middle - start, System.nanoTime() - middle);
  }
}
