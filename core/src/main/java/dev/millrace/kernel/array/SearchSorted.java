package dev.millrace.kernel.array;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** Where values would go in sorted rows: before their equals, or after them. */
final class SearchSorted {
  private static final int BATCH = 64;

  private final boolean afterEquals;
  private final boolean isReal;
  private final int width;
  private final int perRow;
  private final IntToLongFunction keyAt;

  /** Working out all keys first pays only if the searches will meet most of them. */
  private final long @Nullable [] keys;

  /** The key of each value, until its place is found. */
  private final long[] places;

  private SearchSorted(HostTensor sorted, HostTensor values, boolean afterEquals) {
    this.afterEquals = afterEquals;
    isReal = sorted.dtype().isFloating();
    width = sorted.dim(1);
    perRow = values.dim(1);
    keyAt = SortKeys.of(sorted);
    keys = perRow >= width / 16 ? SortKeys.of(sorted, 0, sorted.size()) : null;
    places = SortKeys.of(values, 0, values.size());
  }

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
    var search = new SearchSorted(call.input(0), call.input(1), afterEquals);
    call.workers().forRanges(search.places.length, 20, search::searchRange);
    Indices.store(search.places, call.output(0));
  }

  /** Takes several searches a step at a time, so that the processor need not wait for each key. */
  private void searchRange(int first, int end) {
    int[] lows = new int[Math.min(BATCH, end - first)];
    int[] counts = new int[lows.length];
    for (int at = first, batch; at < end; at += batch) {
      int row = at / perRow;
      batch = Math.min(BATCH, Math.min(end, (row + 1) * perRow) - at);
      Arrays.fill(lows, row * width);
      Arrays.fill(counts, width);
      for (int most = width; most > 0; most >>>= 1) {
        halve(at, batch, lows, counts);
      }
      for (int i = 0; i < batch; i++) {
        int place = lows[i] - row * width;
        places[at + i] = place;
      }
    }
  }

  /** Halves the range of each search that has not ended. */
  private void halve(int at, int batch, int[] lows, int[] counts) {
    for (int i = 0; i < batch; i++) {
      int count = counts[i];
      // Arithmetic takes the place of branches, which would be mispredicted.
      int isOpen = -count >>> 31;
      int middle = (lows[i] + (count >>> 1)) & -isOpen;
      long key = keys != null ? keys[middle] : keyAt.applyAsLong(middle);
      int passes = isOpen & goesAfter(places[at + i], key);
      lows[i] += -passes & ((count >>> 1) + 1);
      counts[i] = (count - passes) >>> 1;
    }
  }

  private int goesAfter(long value, long key) {
    if (isReal && (key == SortKeys.NAN || value == SortKeys.NAN)) {
      return afterEquals ? 1 : 0;
    }
    return afterEquals ? 1 - isLess(value, key) : isLess(key, value);
  }

  /** Returns 1 if {@code a < b}, and otherwise 0. */
  private static int isLess(long a, long b) {
    long difference = a - b;
    return (int) ((difference ^ ((a ^ b) & (difference ^ a))) >>> 63);
  }
}
