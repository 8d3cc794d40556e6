package dev.millrace.cpu.product;

import dev.millrace.ops.ProductIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * Any product of two tensors as a batch of matrix products that read and write them in place.
 *
 * @param swapped whether the second operand plays A
 */
public record ProductLayout(boolean swapped, Matrices a, Matrices b, Matrices c) {
  private static final int LONG_JOB = 1 << 14;
  private static final int LONG_BATCH = 64;
  private static final int LONG_RUN = 32;

  /**
   * Sorts indexes, none of size zero, into batch, rows, columns and depth.
   *
   * @param packsOnce whether the second operand is constant, so that any layout of it will do
   */
  public static ProductLayout of(List<ProductIndex> indexes, boolean packsOnce) {
    List<ProductIndex> free = new ArrayList<>();
    List<ProductIndex> depth = new ArrayList<>();
    for (ProductIndex index : indexes) {
      if (index.size() > 1) {
        (index.result() == 0 ? depth : free).add(index);
      }
    }
    free.sort((x, y) -> Integer.compare(y.result(), x.result()));
    boolean swapped = false;
    for (ProductIndex index : free) {
      swapped |= index.left() == 0 && free.getLast().right() == 0;
    }
    // Transposing B costs far more than using it on a single row, whereas A is read as it lies.
    swapped |=
        !packsOnce
            && !free.isEmpty()
            && free.getLast().left() == 0
            && free.getLast().right() > 1
            && free.stream().noneMatch(index -> index.right() == 0);
    if (swapped) {
      free.replaceAll(ProductIndex::swapped);
      depth.replaceAll(ProductIndex::swapped);
    }
    depth.sort((x, y) -> Integer.compare(y.left(), x.left()));
    List<ProductIndex> columns = new ArrayList<>();
    while (!free.isEmpty() && free.getLast().left() == 0) {
      columns.addFirst(free.removeLast());
    }
    List<ProductIndex> rows = removeRows(free);
    return new ProductLayout(
        swapped,
        matrices(free, rows, depth, ProductIndex::left),
        matrices(free, depth, columns, ProductIndex::right),
        matrices(free, rows, columns, ProductIndex::result));
  }

  /**
   * Tells whether this is a long job of dot products or of tiny matrices, in which micro-kernels
   * would have mostly idle lanes.
   */
  public boolean isThin() {
    long rows = (long) c.batch().size() * c.rows().size();
    return rows * a.columns().size() >= LONG_JOB
        && (isDots() || (c.batch().size() >= LONG_BATCH && c.isSmall()));
  }

  /** Tells whether each result is the dot product of two long runs of adjacent elements. */
  public boolean isDots() {
    return c.columns().size() == 1
        && a.columns().size() >= LONG_RUN
        && a.columns().isContiguous()
        && b.rows().isContiguous();
  }

  /** Takes out the largest run of neighbours in the result that the right operand lacks. */
  private static List<ProductIndex> removeRows(List<ProductIndex> free) {
    int bestFrom = 0;
    int bestTo = 0;
    long best = 1;
    long size = 1;
    for (int i = 0, from = 0; i < free.size(); i++) {
      if (free.get(i).right() != 0) {
        from = i + 1;
        size = 1;
      } else {
        size *= free.get(i).size();
        if (size >= best) {
          best = size;
          bestFrom = from;
          bestTo = i + 1;
        }
      }
    }
    List<ProductIndex> run = free.subList(bestFrom, bestTo);
    List<ProductIndex> rows = List.copyOf(run);
    run.clear();
    return rows;
  }

  private static Matrices matrices(
      List<ProductIndex> batch,
      List<ProductIndex> rows,
      List<ProductIndex> columns,
      ToIntFunction<ProductIndex> stride) {
    return new Matrices(axis(batch, stride), axis(rows, stride), axis(columns, stride));
  }

  private static Axis axis(List<ProductIndex> indexes, ToIntFunction<ProductIndex> stride) {
    int[] sizes = new int[indexes.size()];
    int[] strides = new int[sizes.length];
    for (int i = 0; i < sizes.length; i++) {
      sizes[i] = indexes.get(i).size();
      strides[i] = stride.applyAsInt(indexes.get(i));
    }
    return Axis.of(sizes, strides);
  }
}
