package dev.millrace.compiler.batching;

import dev.millrace.compiler.batching.Layout.Rows;
import dev.millrace.graph.ShapeContext;

/** Ops that pick parts of a tensor. They must take every row, in order. */
final class IndexRules {
  private static final String PICKS_ROWS = "picks rows by their position in the batch";

  private IndexRules() {}

  static void register(Rules rules) {
    rules.add("Gather", step -> gather(step, 0, 0));
    rules.add("GatherV2", step -> gather(step, step.axis(2, step.rank(0)), batchDims(step)));
    rules.add("ResourceGather", step -> gather(step, batchDims(step), batchDims(step)));
    rules.add("GatherNd ResourceGatherNd", IndexRules::gatherNd);
    rules.add("Slice", IndexRules::slice);
    rules.add("StridedSlice", IndexRules::stridedSlice);
  }

  private static int batchDims(Step step) {
    int count = step.attrs().getInt("batch_dims");
    return count < 0 ? count + step.rank(1) : count;
  }

  private static void gather(Step step, int axis, int batchDims) {
    // TensorFlow moves an axis of 0 past the batch dimensions.
    step.require(batchDims >= 0 && axis >= batchDims, "has an axis among its batch dimensions");
    if (step.input(0).isSame()) {
      Rows indices = step.rows(1);
      step.require(indices.axis() >= batchDims, PICKS_ROWS);
      step.set(indices.at(axis + indices.axis() - batchDims));
      return;
    }
    Rows rows = step.rows(0);
    step.require(rows.axis() != axis, PICKS_ROWS);
    if (rows.axis() < batchDims) {
      step.match(rows, step.rows(1));
    } else {
      step.same(1);
    }
    step.set(rows.axis() < axis ? rows : rows.at(rows.axis() + step.rank(1) - batchDims - 1));
  }

  private static void gatherNd(Step step) {
    int last = step.rank(1) - 1;
    if (step.input(0).isSame()) {
      step.avoid(step.rows(1), last);
      step.set(step.rows(1));
      return;
    }
    Rows rows = step.rows(0);
    long depth = step.shape(1).size(last);
    step.require(depth >= 0 && depth <= rows.axis(), PICKS_ROWS);
    step.same(1);
    step.set(rows.at(rows.axis() - (int) depth + last));
  }

  private static void slice(Step step) {
    Rows rows = step.rows(0);
    int axis = rows.axis();
    step.same(1);
    boolean takesAll =
        step.scaled(2) == 0 ? element(step, 2, axis) == -1 : isRowCount(step, 2, axis, rows);
    step.require(element(step, 1, axis) == 0 && takesAll, PICKS_ROWS);
    step.set(rows);
  }

  private static void stridedSlice(Step step) {
    Rows rows = step.rows(0);
    step.same(1);
    step.same(3);
    int count = step.partial(3).length;
    step.require(count <= Integer.SIZE, "has too many indices");
    int consumed = 0;
    for (int i = 0; i < count; i++) {
      consumed += has(step, "ellipsis_mask", i) || has(step, "new_axis_mask", i) ? 0 : 1;
    }
    int from = 0;
    int to = 0;
    for (int i = 0; i < count; i++) {
      if (has(step, "ellipsis_mask", i)) {
        int skipped = step.rank(0) - consumed;
        if (rows.axis() < from + skipped) {
          break;
        }
        from += skipped;
        to += skipped;
      } else if (has(step, "new_axis_mask", i)) {
        to++;
      } else if (from == rows.axis()) {
        step.require(takesAll(step, i, rows), PICKS_ROWS);
        step.set(rows.at(to));
        return;
      } else {
        from++;
        to += has(step, "shrink_axis_mask", i) ? 0 : 1;
      }
    }
    step.same(2);
    step.set(rows.at(to + rows.axis() - from));
  }

  private static boolean takesAll(Step step, int index, Rows rows) {
    return !has(step, "shrink_axis_mask", index)
        && element(step, 3, index) == 1
        && (has(step, "begin_mask", index) || element(step, 1, index) == 0)
        && (step.scaled(2) == 0 ? has(step, "end_mask", index) : isRowCount(step, 2, index, rows));
  }

  /** Tells whether one element of an input, and no other, is the length of the rows' axis. */
  static boolean isRowCount(Step step, int input, int index, Rows rows) {
    return index < Long.SIZE
        && step.scaled(input) == 1L << index
        && rows.size() >= 0
        && element(step, input, index) == rows.size();
  }

  static long element(Step step, int input, int index) {
    long[] values = step.partial(input);
    return index < values.length ? values[index] : ShapeContext.UNKNOWN_VALUE;
  }

  private static boolean has(Step step, String mask, int index) {
    return (step.attrs().getLong(mask) >> index & 1) != 0;
  }
}
