package dev.millrace.cpu.loops;

import dev.millrace.expr.RowFormula;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs a row formula on each column of a {@link RowSet}, such as each channel of a pooling window.
 * Its operands are its inputs and then its outputs.
 */
public final class ColumnLoop extends Tiers<ColumnLoop.Code> {
  /** There are only as many as the ops have row formulas and dtypes. */
  private static final Map<String, ColumnLoop> SHARED = new ConcurrentHashMap<>();

  /** In a window of two by two, entering a loop costs more than its turns do. */
  private static final int SMALL_WINDOW = 4;

  private static final int[] TRIAL_STARTS = new int[SMALL_WINDOW];

  private final RowFormula rows;
  private final int unrolledRows;

  /** Such an output may be an input too, so no column may be read after it is written. */
  private final boolean writesRows;

  private final ColumnLoop forSmallWindows;

  abstract static class Code {
    abstract void run(Object[] arrays, int[] starts, int rows, int first, int end, int at, int to);
  }

  private ColumnLoop(RowFormula rows, int unrolledRows) {
    super(LoopSource.of(rows), PATIENCE_OF_OP);
    this.rows = rows;
    this.unrolledRows = unrolledRows;
    writesRows = !Collections.disjoint(rows.formula().stored(), rows.varying());
    forSmallWindows = writesRows && unrolledRows == 0 ? new ColumnLoop(rows, SMALL_WINDOW) : this;
  }

  /** Returns the loop that all users of an equal formula share. */
  public static ColumnLoop of(RowFormula formula) {
    ColumnLoop known = SHARED.get(formula.toString());
    if (known == null) {
      SHARED.putIfAbsent(formula.toString(), new ColumnLoop(formula, 0));
      return of(formula);
    }
    return known;
  }

  /**
   * Does {@code width} columns.
   *
   * @param at where the inputs that have one value for each column start
   * @param to where such outputs start
   */
  public void run(Object[] arrays, RowSet set, int at, int to, int width) {
    ColumnLoop loop = set.count == SMALL_WINDOW ? forSmallWindows : this;
    if (!fills(width) || !loop.isHot((long) set.count * width)) {
      loop.scalars().run(arrays, set.starts, set.count, 0, width, at, to);
      return;
    }
    // The code reads a pair of vectors before it writes either, so only those of a pair may
    // overlap.
    int lastPair = writesRows && width % lanes() != 0 ? (width & -lanes()) - lanes() : 0;
    if (lastPair > 0) {
      loop.vectors().run(arrays, set.starts, set.count, 0, lastPair, at, to);
    }
    loop.vectors().run(arrays, set.starts, set.count, lastPair, width, at, to);
  }

  @Override
  Code generate(int width) {
    return ColumnGenerator.generate(rows, unrolledRows, width);
  }

  @Override
  void call(Code code, Object[] arrays, int count) {
    code.run(arrays, TRIAL_STARTS, SMALL_WINDOW, 0, count, 0, 0);
  }
}
