package dev.millrace.cpu.loops;

import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.types.DType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of a vector loop in a JVM without the Vector API. C2 vectorizes a plain loop only
 * if it is short, compares nothing, and has one index for all its arrays. So blocks of the operands
 * are copied to rows of their own, and go through the formula's {@link Stages}.
 */
final class StagedLoop extends Loop {
  /** Fewer elements do not repay the copies, nor the scalar start and end of each stage. */
  private static final int MIN_COUNT = 128;

  private static final Loop FLAGS_TO_FLOATS =
      LoopGenerator.scalar(
          new LoopSource(
              Formula.of(
                  "Flags",
                  List.of(DType.BOOL),
                  List.of(Expr.input(0, DType.BOOL).cast(DType.FLOAT32))),
              0,
              true));

  private final LoopSource source;
  private final Loop first;

  // Threads may race to update these, which at worst delays or repeats the generating.
  private long patience;
  private volatile @Nullable Stages stages;

  /**
   * Creates a loop.
   *
   * @param first does short ranges, and all until there has been enough work to generate stages
   * @param patience that work, in elements
   */
  StagedLoop(LoopSource source, Loop first, long patience) {
    this.source = source;
    this.first = first;
    this.patience = patience;
  }

  @Override
  public int run(
      Object x, int xAt, Object y, int yAt, Object z, int zAt, Object out, int outAt, int count) {
    Stages code = stagesFor(count);
    if (code == null) {
      return first.run(x, xAt, y, yAt, z, zAt, out, outAt, count);
    }
    Object[] arrays = {x, y, z, out};
    int[] offsets = {xAt, yAt, zAt, outAt};
    arrays[source.formula().inputCount()] = out;
    offsets[source.formula().inputCount()] = outAt;
    return run(code, arrays, offsets, count);
  }

  @Override
  public int run(Object[] arrays, int[] offsets, int count) {
    Stages code = stagesFor(count);
    return code == null ? first.run(arrays, offsets, count) : run(code, arrays, offsets, count);
  }

  private @Nullable Stages stagesFor(int count) {
    if (count < MIN_COUNT) {
      return null;
    }
    if (stages == null) {
      patience -= count;
      if (patience <= 0) {
        stages = new Stages(source.formula(), source.uniform());
      }
    }
    return stages;
  }

  private int run(Stages code, Object[] arrays, int[] offsets, int count) {
    int inputs = source.formula().inputCount();
    Loop whole = code.whole();
    if (whole != null && sharesIndex(offsets)) {
      return whole.run(arrays, offsets, count);
    }
    int block = Math.ceilDiv(count, Math.ceilDiv(count, StageRows.LENGTH));
    try (StageRows rows = StageRows.take(code.rowCount())) {
      for (int done = 0; done < count; done += block) {
        int size = Math.min(block, count - done);
        for (int i = 0; i < inputs; i++) {
          if (!source.isUniform(i)) {
            load(arrays[i], offsets[i] + done, rows.floats(Stages.inputRow(i)), size);
          } else if (done == 0) {
            load(arrays[i], offsets[i], rows.floats(Stages.inputRow(i)), 1);
          }
        }
        code.run(rows, size);
        for (int i = inputs; i < source.operandCount(); i++) {
          float[] row = rows.floats(code.outputRow(i - inputs));
          System.arraycopy(row, 0, arrays[i], offsets[i] + done, size);
        }
      }
    }
    return count;
  }

  private boolean sharesIndex(int[] offsets) {
    int last = source.operandCount() - 1;
    boolean all = true;
    for (int i = 0; i < last; i++) {
      all &= offsets[i] == offsets[last] || source.isUniform(i);
    }
    return all;
  }

  private static void load(Object array, int at, float[] row, int count) {
    if (array instanceof float[] floats) {
      System.arraycopy(floats, at, row, 0, count);
    } else {
      FLAGS_TO_FLOATS.run(array, at, row, 0, count);
    }
  }
}
