package dev.millrace.cpu.product;

import dev.millrace.threads.Workers;

/**
 * Batches of matrix products of doubles, longs, ints or floats, with nothing planned or packed
 * ahead. The three arrays have one type, and integers wrap.
 *
 * <p>C's rows must be even and its columns contiguous. It may be in the same array as A or B, but
 * must not overlap them. Each sum is taken in the order of its terms, so the result depends on
 * neither the threads nor the vectors.
 */
public final class WideProducts {
  final Matrices a;
  final Object left;
  final Matrices b;
  final Object right;
  final Matrices c;
  final Object result;
  final boolean accumulates;
  final boolean subtracts;

  /** What a product does to the values that C has. */
  public enum Update {
    OVERWRITE,
    ADD,
    SUBTRACT
  }

  private WideProducts(
      Update update, Matrices a, Object left, Matrices b, Object right, Matrices c, Object result) {
    if (!c.rows().isEven() || !c.columns().isContiguous()) {
      throw new IllegalArgumentException("The result of a product must be row-major.");
    }
    this.a = a;
    this.left = left;
    this.b = b;
    this.right = right;
    this.c = c;
    this.result = result;
    accumulates = update != Update.OVERWRITE;
    subtracts = update == Update.SUBTRACT;
  }

  /** Overwrites C with A * B. */
  public static void multiply(
      Workers workers,
      Matrices a,
      Object left,
      Matrices b,
      Object right,
      Matrices c,
      Object result) {
    multiply(workers, Update.OVERWRITE, a, left, b, right, c, result);
  }

  /** Updates C with A * B. */
  public static void multiply(
      Workers workers,
      Update update,
      Matrices a,
      Object left,
      Matrices b,
      Object right,
      Matrices c,
      Object result) {
    var job = new WideProducts(update, a, left, b, right, c, result);
    if (c.batch().size() == 0 || c.rows().size() == 0 || c.columns().size() == 0) {
      return;
    }
    if (c.isSmall() || a.columns().size() == 0) {
      job.runInPlace(workers, ElementLoops.of(result));
    } else {
      job.runInBlocks(workers, ElementLoops.of(result));
    }
  }

  private void runInPlace(Workers workers, ElementLoops loops) {
    int groups = Math.ceilDiv(c.rows().size(), 4);
    workers.forRanges(
        c.batch().size() * groups,
        4 * (a.columns().size() + 4L) * c.columns().size(),
        (from, to) -> {
          for (int item = from; item < to; item++) {
            loops.multiplyFourRows(this, item / groups, item % groups * 4);
          }
        });
  }

  private void runInBlocks(Workers workers, ElementLoops loops) {
    int m = c.rows().size();
    int n = c.columns().size();
    int unit = loops.tile(n).width();
    int width = Math.ceilDiv(PlainRows.share(n, WideBlock.COLUMNS), unit) * unit;
    int across = Math.ceilDiv(n, width);
    // Each block of rows packs B again, so there are only as many as the threads need.
    int threads = workers.threads();
    int shares = threads == 1 ? 1 : Math.ceilDiv(2 * threads, c.batch().size() * across);
    int height = Math.ceilDiv(Math.ceilDiv(m, shares), WideBlock.ROWS) * WideBlock.ROWS;
    int down = Math.ceilDiv(m, height);
    workers.forRanges(
        c.batch().size() * down * across,
        (Math.min(m, height) + 8L) * (a.columns().size() + 8L) * width / 4,
        (from, to) -> {
          try (WideBlock block = WideBlock.take(loops)) {
            for (int item = from; item < to; item++) {
              int row = item / across % down * height;
              int column = item % across * width;
              block.multiply(
                  this,
                  item / across / down,
                  row,
                  row + Math.min(height, m - row),
                  column,
                  Math.min(width, n - column));
            }
          }
        });
  }
}
