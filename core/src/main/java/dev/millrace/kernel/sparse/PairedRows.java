package dev.millrace.kernel.sparse;

import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntBinaryOperator;

/**
 * The innermost rows of two sparse tensors, matched by their other coordinates. Entries are
 * numbered through both tensors, the first one's first.
 */
final class PairedRows {
  /** Receives the entries that each tensor has in one row; at least one has some. */
  interface Visitor {
    void visit(int someEntry, int[] first, int[] second);
  }

  private final Sparse both;
  private final int firstCount;

  PairedRows(Sparse first, Sparse second) {
    long[] dims = first.dims();
    long[] others = second.dims();
    Arrays.setAll(dims, axis -> Math.max(dims[axis], others[axis]));
    both = Sparse.concat(List.of(first, second), dims);
    firstCount = first.count();
  }

  /** Returns all entries, in a shape that covers both tensors. */
  Sparse both() {
    return both;
  }

  /** Visits the rows in row-major order. */
  void forEach(Visitor visitor) {
    for (int[] row : both.indices().withoutLastAxis().groups()) {
      int cut = (int) Arrays.stream(row).filter(entry -> entry < firstCount).count();
      visitor.visit(row[0], Arrays.copyOf(row, cut), Arrays.copyOfRange(row, cut, row.length));
    }
  }

  /** Returns a comparison of the elements at two positions of a tensor. */
  static IntBinaryOperator order(HostTensor values) {
    if (values.array() instanceof byte[][] strings) {
      return (a, b) -> Arrays.compareUnsigned(strings[a], strings[b]);
    }
    if (values.dtype().isFloating() || values.dtype().isComplex()) {
      Complex[] z = values.toComplexes();
      return (a, b) ->
          z[a].re() != z[b].re() ? order(z[a].re(), z[b].re()) : order(z[a].im(), z[b].im());
    }
    long[] integers = values.toLongs();
    return (a, b) -> Long.compare(integers[a], integers[b]);
  }

  /** Unlike {@link Double#compare}, finds both zeros equal, and NaN equal to nothing. */
  private static int order(double a, double b) {
    return a == b ? 0 : a < b ? -1 : 1;
  }
}
