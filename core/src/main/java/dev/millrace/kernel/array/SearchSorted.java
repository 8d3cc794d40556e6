package dev.millrace.kernel.array;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;
import java.util.function.IntToLongFunction;

/** Where values would go in sorted rows: before their equals, or after them. */
final class SearchSorted {
  private SearchSorted() {}

  static void register(Kernels kernels) {
    kernels
        .addPlain("LowerBound", SearchSorted::rule, call -> search(call, false))
        .only("T", SortKeys::isOrdered);
    kernels
        .addPlain("UpperBound", SearchSorted::rule, call -> search(call, true))
        .only("T", SortKeys::isOrdered);
  }

  private static void rule(ShapeContext shapes) {
    Shape values = shapes.input(1, 2);
    long rows = Dimensions.merge(shapes.input(0, 2).size(0), values.size(0), "The numbers of rows");
    shapes.setOutput(0, values.with(0, rows));
  }

  private static void search(KernelCall call, boolean afterEquals) {
    HostTensor sorted = call.input(0);
    int width = sorted.dim(1);
    int perRow = call.input(1).dim(1);
    // Working out all keys first pays only if the searches will meet most of them.
    IntToLongFunction keyAt = SortKeys.of(sorted);
    long[] keys = perRow >= width / 16 ? SortKeys.of(sorted, 0, sorted.size()) : null;
    long[] places = SortKeys.of(call.input(1), 0, call.input(1).size());
    boolean isReal = sorted.dtype().isFloating();
    call.workers()
        .forRanges(
            places.length,
            40,
            (first, end) -> {
              for (int i = first; i < end; i++) {
                int start = i / perRow * width;
                long value = places[i];
                int low = start;
                for (int count = width; count > 0; ) {
                  int half = count >>> 1;
                  long key = keys != null ? keys[low + half] : keyAt.applyAsLong(low + half);
                  boolean unordered = isReal && Math.max(key, value) == SortKeys.NAN;
                  // Arithmetic takes the place of a branch, which would be mispredicted.
                  int passes =
                      unordered
                          ? (afterEquals ? 1 : 0)
                          : afterEquals ? 1 - isLess(value, key) : isLess(key, value);
                  low += -passes & (half + 1);
                  count = (count - passes) >>> 1;
                }
                places[i] = low - start;
              }
            });
    Indices.store(places, call.output(0));
  }

  /** Returns 1 if {@code a < b}, and otherwise 0. */
  private static int isLess(long a, long b) {
    long difference = a - b;
    return (int) ((difference ^ ((a ^ b) & (difference ^ a))) >>> 63);
  }
}
