package dev.millrace.cpu.loops;

import dev.millrace.expr.Formula;
import dev.millrace.expr.RowFormula;
import dev.millrace.threads.Workers;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Combines rows of updates, in order, into the rows of a target that indices name. The formula
 * gives an element's new value from its old one, the update's, and perhaps a third input that has
 * one value for each index.
 */
public final class ScatterLoop extends Tiers<ScatterLoop.Code> {
  /** There are only as many as the ops have ways to combine, and dtypes. */
  private static final Map<String, ScatterLoop> SHARED = new ConcurrentHashMap<>();

  private static final int THIRD_IS_PER_ROW = 0b100;

  /** Every thread reads all indices, which costs as much as combining a narrower row does. */
  private static final int NARROWEST_SHARED_ROW = 32;

  /** Skipping narrower rows at random defeats the prediction of branches and of reads. */
  private static final int NARROWEST_UNSORTED_SHARED_ROW = 512;

  private static final int[] TRIAL_ROWS = {-1, 0, 1};
  private static final int[] TRIAL_SOURCES = new int[TRIAL_ROWS.length];

  private final RowFormula rows;

  abstract static class Code {
    /** Skips the indices outside {@code [low, high)}. A vector has {@code step} lanes. */
    abstract void run(
        Object[] arrays,
        int[] targets,
        int @Nullable [] sources,
        int count,
        int width,
        int low,
        int high,
        int step);
  }

  private ScatterLoop(RowFormula rows) {
    super(LoopSource.of(rows), PATIENCE_OF_OP);
    this.rows = rows;
  }

  /** Returns the loop of a formula whose name, with its dtypes, sets it apart from all others. */
  public static ScatterLoop of(Formula formula) {
    var rows = new RowFormula(formula, THIRD_IS_PER_ROW, 0);
    return SHARED.computeIfAbsent(rows.toString(), _ -> new ScatterLoop(rows));
  }

  /**
   * Makes {@code count} updates. Each thread takes a range of the target's rows.
   *
   * @param arrays those of the target, the updates, any third input, and the target again
   * @param targets for each update, a row below {@code height}, or a negative number to skip it
   * @param sources for each update its row, or null if that is its own number
   */
  public void run(
      Object[] arrays,
      int[] targets,
      int @Nullable [] sources,
      int count,
      int height,
      int width,
      Workers workers) {
    boolean isHot = fills(width) && isHot((long) count * width);
    Code code = isHot ? vectors() : scalars();
    int step = isHot ? lanes() : 1;
    boolean shares = workers.threads() > 1 && repaysSharing(targets, count, width);
    int parts = shares ? Math.clamp(height, 1, workers.threads()) : 1;
    workers.forRanges(
        parts,
        (long) count * width / (4L * parts),
        (from, to) -> {
          int low = (int) ((long) height * from / parts);
          int high = (int) ((long) height * to / parts);
          code.run(arrays, targets, sources, count, width, low, high, step);
        });
  }

  private static boolean repaysSharing(int[] targets, int count, int width) {
    boolean repays = width >= NARROWEST_SHARED_ROW;
    for (int i = 1; repays && width < NARROWEST_UNSORTED_SHARED_ROW && i < count; i++) {
      repays = targets[i] < 0 || targets[i - 1] <= targets[i];
    }
    return repays;
  }

  @Override
  Code generate(int width) {
    return ScatterGenerator.generate(rows, width);
  }

  /** Takes every branch, since one that C2 has not seen taken throws the compiled code away. */
  @Override
  void call(Code code, Object[] arrays, int count) {
    int updates = Math.min(count, TRIAL_ROWS.length);
    code.run(arrays, TRIAL_ROWS, TRIAL_SOURCES, updates, count, 0, 1, lanes());
    code.run(arrays, TRIAL_SOURCES, null, Math.min(count, 1), lanes(), 0, 1, lanes());
  }
}
