package dev.millrace.cpu.product;

import dev.millrace.cpu.loops.RowLoop;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.expr.RowFormula;
import dev.millrace.host.HostTensor;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A product whose results are {@linkplain ProductLayout#isDots dot products}, such as a matrix
 * times a vector. Vectors run along the terms, so a sum's last bits depend on their width.
 */
public final class DotProducts {
  private static final Map<DType, RowLoop> LOOPS = new ConcurrentHashMap<>();

  private DotProducts() {}

  /** Overwrites the result. All three tensors have one real dtype. */
  public static void multiply(
      Workers workers,
      ProductLayout layout,
      HostTensor first,
      HostTensor second,
      HostTensor result) {
    RowLoop loop = LOOPS.computeIfAbsent(result.dtype(), DotProducts::loop);
    Object[] arrays =
        layout.swapped()
            ? new Object[] {second.array(), first.array(), result.array()}
            : new Object[] {first.array(), second.array(), result.array()};
    Matrices a = layout.a();
    Matrices b = layout.b();
    Matrices c = layout.c();
    int rows = c.rows().size();
    int length = a.columns().size();
    // One call of the loop does results whose operands are evenly spaced.
    boolean alongBatch =
        rows == 1 && a.batch().isEven() && b.batch().isEven() && c.batch().isEven();
    int line = alongBatch ? c.batch().size() : a.rows().isEven() ? rows : 1;
    int[] steps =
        alongBatch
            ? new int[] {a.batch().stride(), b.batch().stride(), c.batch().stride()}
            : new int[] {a.rows().stride(), 0, c.rows().stride()};
    workers.forRanges(
        c.batch().size() * rows,
        loop.cost(length),
        (from, to) -> {
          int[] offsets = new int[3];
          for (int item = from, count; item < to; item += count) {
            int matrix = item / rows;
            int row = item % rows;
            count = Math.min(to - item, line - item % line);
            offsets[0] = a.offset(matrix, row, 0);
            offsets[1] = b.offset(matrix, 0, 0);
            offsets[2] = c.offset(matrix, row, 0);
            loop.run(arrays, offsets, steps, count, length);
          }
        });
  }

  private static RowLoop loop(DType dtype) {
    Expr sum = Expr.input(0, dtype).mul(Expr.input(1, dtype)).rowSum();
    return RowLoop.of(new RowFormula(Formula.of("Dot", List.of(dtype, dtype), List.of(sum)), 0, 0));
  }
}
