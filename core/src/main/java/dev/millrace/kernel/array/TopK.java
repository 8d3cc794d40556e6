package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.RadixSort;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.ShapeRules;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.IntToLongFunction;

/** The largest elements of each row, and the element of a given rank. */
final class TopK {
  /** To keep more than one element in so many, sorting the whole row is quicker than a heap. */
  private static final int MAX_HEAP_SHARE = 32;

  /** A heap of so few elements is quicker in any row. */
  private static final int MIN_SORTED = 8;

  private TopK() {}

  static void register(Kernels kernels) {
    kernels.add("TopK", shapes -> rule(shapes, shapes.attrs().getLong("k")), TopK::topK);
    kernels.add("TopKV2", shapes -> rule(shapes, Indices.size(shapes, 1, "k")), TopK::topK);
    kernels.add("NthElement", TopK::nthRule, TopK::nthElement);
  }

  private static void rule(ShapeContext shapes, long k) {
    Shape input = shapes.inputOfRankAtLeast(0, 1);
    require(
        input.size(-1) < 0 || k <= input.size(-1),
        "k is %d, but the input has shape %s.",
        k,
        input);
    ShapeRules.setAll(shapes, input.with(-1, k));
  }

  private static void nthRule(ShapeContext shapes) {
    Shape input = shapes.inputOfRankAtLeast(0, 1);
    long n = Indices.size(shapes, 1, "n");
    require(
        input.size(-1) < 0 || n < input.size(-1), "n is %d, but the input has shape %s.", n, input);
    shapes.setOutput(0, Axes.dropLast(input, 1));
  }

  private static Kernel topK(KernelSetup setup) {
    boolean sorted = setup.attrs().getBoolean("sorted");
    return call -> {
      HostTensor input = call.input(0);
      HostTensor values = call.output(0);
      HostTensor positions = call.output(1);
      if (values.size() == 0) {
        return;
      }
      int width = input.dim(-1);
      int k = values.dim(-1);
      require(
          positions.dtype() != DType.INT16 || width - 1 <= Short.MAX_VALUE,
          "Indices into rows of %d elements do not fit in int16.",
          width);
      boolean sortsAll = k == width || (sorted && k > MIN_SORTED + width / MAX_HEAP_SHARE);
      int[] indices = new int[values.size()];
      call.workers()
          .forRanges(
              input.size() / width,
              2L * width + 32L * k,
              (first, end) -> {
                int[] heap = new int[sortsAll ? 0 : k + 1];
                for (int row = first; row < end; row++) {
                  int start = row * width;
                  if (sortsAll) {
                    System.arraycopy(descending(input, start, width), 0, indices, row * k, k);
                  } else {
                    select(input, start, width, heap, sorted);
                    for (int i = 0; i < k; i++) {
                      indices[row * k + i] = heap[i] - start;
                    }
                  }
                  for (int i = row * k; i < (row + 1) * k; i++) {
                    Runs.copy(input.array(), start + indices[i], values.array(), i, 1);
                  }
                }
              });
      positions.store(indices);
    };
  }

  /** Returns the positions in a row from the largest element down; ties keep their order. */
  private static int[] descending(HostTensor input, int start, int count) {
    long[] keys = SortKeys.of(input, start, start + count);
    for (int i = 0; i < count; i++) {
      keys[i] = ~keys[i];
    }
    return RadixSort.order(keys);
  }

  /**
   * Fills all but the last of {@code heap} with the positions of the largest keys. Sorted, the best
   * is first and ties keep their order. Unsorted, they lie as in TensorFlow's heap, which starts
   * with one element too many, and then drops its worst before it takes a better one.
   */
  private static void select(HostTensor input, int start, int count, int[] heap, boolean sorted) {
    IntToLongFunction keys = SortKeys.of(input);
    int k = heap.length - 1;
    int taken = k + 1;
    for (int i = taken - 1; i >= 0; i--) {
      sink(keys, heap, taken, i, start + i);
    }
    sink(keys, heap, k, 0, heap[k]);
    int end = start + count;
    for (int i = start + taken; (i = nextAbove(input, keys, heap[0], i, end)) < end; i++) {
      if (sorted) {
        sink(keys, heap, k, 0, i);
      } else {
        sink(keys, heap, k - 1, 0, heap[k - 1]);
        rise(keys, heap, k - 1, i);
      }
    }
    for (int size = k - 1; sorted && size > 0; size--) {
      int last = heap[size];
      heap[size] = heap[0];
      sink(keys, heap, size, 0, last);
    }
  }

  /** Returns the first position in a range whose key is above that at {@code worst}, or its end. */
  private static int nextAbove(
      HostTensor input, IntToLongFunction keys, int worst, int from, int to) {
    int i = from;
    if (input.array() instanceof float[] floats && !Float.isNaN(floats[worst])) {
      for (float threshold = floats[worst]; i < to && floats[i] <= threshold; ) {
        i++;
      }
    } else {
      for (long threshold = keys.applyAsLong(worst); i < to && keys.applyAsLong(i) <= threshold; ) {
        i++;
      }
    }
    return i;
  }

  /** Puts {@code item} at or below {@code hole} in a heap that has its worst item on top. */
  private static void sink(IntToLongFunction keys, int[] heap, int size, int hole, int item) {
    while (hole < size / 2) {
      int child = 2 * hole + 1;
      if (child + 1 < size && isWorse(keys, heap[child + 1], heap[child])) {
        child++;
      }
      if (!isWorse(keys, heap[child], item)) {
        break;
      }
      heap[hole] = heap[child];
      hole = child;
    }
    heap[hole] = item;
  }

  /** Puts {@code item} at or above {@code hole} in the same kind of heap. */
  private static void rise(IntToLongFunction keys, int[] heap, int hole, int item) {
    while (hole > 0 && isWorse(keys, item, heap[(hole - 1) / 2])) {
      heap[hole] = heap[(hole - 1) / 2];
      hole = (hole - 1) / 2;
    }
    heap[hole] = item;
  }

  private static boolean isWorse(IntToLongFunction keys, int a, int b) {
    int order = Long.compare(keys.applyAsLong(a), keys.applyAsLong(b));
    return order < 0 || (order == 0 && a > b);
  }

  private static Kernel nthElement(KernelSetup setup) {
    boolean descending = setup.attrs().getBoolean("reverse");
    return call -> {
      HostTensor input = call.input(0);
      HostTensor output = call.output(0);
      int width = input.dim(-1);
      int n = descending ? width - 1 - call.input(1).asInt() : call.input(1).asInt();
      call.workers()
          .forRanges(
              output.size(),
              16L * width,
              (first, end) -> {
                for (int row = first; row < end; row++) {
                  int start = row * width;
                  long[] keys = SortKeys.of(input, start, start + width);
                  long wanted = keys[RadixSort.order(keys)[n]];
                  int position = 0;
                  while (keys[position] != wanted) {
                    position++;
                  }
                  Runs.copy(input.array(), start + position, output.array(), row, 1);
                }
              });
    };
  }
}
