package dev.millrace.kernel.reduction;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.loops.ColumnLoop;
import dev.millrace.cpu.loops.RowSet;
import dev.millrace.cpu.loops.ScatterLoop;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.Rows;
import dev.millrace.ops.ReductionFunction;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An assignment of rows to numbered segments, and reductions over it. */
final class Segments {
  /** What the total of a segment is divided by. */
  enum Divisor {
    ONE,
    COUNT,
    ROOT_OF_COUNT
  }

  /** Segments of so many rows, on average, repay a call of a loop for each. */
  private static final int LONG_SEGMENT = 8;

  private static final class Sums {
    static final ColumnLoop OF_FLOATS =
        ColumnLoop.of(ReductionFunction.SUM.ofElements(DType.FLOAT32));
  }

  /** May be longer than {@link #length}. */
  private final int[] ids;

  private final int length;
  private final int count;
  private final boolean isSorted;

  /** Checks the ids against the number of segments. A negative one drops its row. */
  Segments(HostTensor given, int count) {
    this(given, count, /* isSorted= */ false);
  }

  private Segments(HostTensor given, int count, boolean isSorted) {
    this.ids = Indices.saturated(given);
    this.length = given.size();
    this.count = count;
    this.isSorted = isSorted;
    for (int i = 0, previous = 0; isSorted && i < length; previous = ids[i++]) {
      if (ids[i] < previous) {
        throw invalid(
            "Segment ids must be sorted and not negative, but position %d holds %d.",
            i, given.toLongs()[i]);
      }
    }
    int largest = -1;
    for (int i = 0; i < length; i++) {
      largest = Math.max(largest, ids[i]);
    }
    for (int i = 0; largest >= count && i < length; i++) {
      if (ids[i] >= count) {
        throw invalid(
            "Segment id %d, at position %d, is not in [0, %d).", given.toLongs()[i], i, count);
      }
    }
  }

  /** Returns segments whose ids must not be negative or decrease. */
  static Segments sorted(HostTensor given, int count) {
    return new Segments(given, count, /* isSorted= */ true);
  }

  /**
   * Returns the number of segments, if known. The input after the ids states it; without such an
   * input, the ids are sorted and the last implies it.
   */
  static long count(ShapeContext shapes, int idsInput) {
    if (shapes.inputCount() > idsInput + 1) {
      return Indices.size(shapes, idsInput + 1, "The number of rows");
    }
    HostTensor ids = shapes.value(idsInput);
    if (ids == null) {
      return Shape.UNKNOWN;
    }
    if (ids.size() == 0) {
      return 0;
    }
    long last =
        ids.dtype() == DType.INT32 ? ids.ints()[ids.size() - 1] : ids.longs()[ids.size() - 1];
    require(
        last >= 0 && last < Integer.MAX_VALUE, "The last segment id, %d, is out of range.", last);
    return last + 1;
  }

  /**
   * Returns the indexes in {@code tensor}, after checking that each is one of {@code rows}. The
   * array may be the tensor's own, and longer than it.
   */
  static int[] rowIndexes(HostTensor tensor, int rows, String name) {
    int[] indexes = Indices.saturated(tensor);
    for (int i = 0, size = tensor.size(); i < size; i++) {
      if (indexes[i] < 0 || indexes[i] >= rows) {
        throw invalid("%s[%d] is %d, which is not in [0, %d).", name, i, tensor.toLongs()[i], rows);
      }
    }
    return indexes;
  }

  /**
   * Adds rows to their segments' totals, in order.
   *
   * @param rows the row of the data that each id stands for, or null for its own position
   */
  void addRows(Workers workers, Totals totals, int @Nullable [] rows, int width) {
    if (isSorted && totals instanceof Totals.FloatSums && length >= (long) LONG_SEGMENT * count) {
      Object[] arrays = {totals.data(), totals.totals()};
      workers.forRanges(
          length, width / 4 + 2, (from, to) -> sumRuns(arrays, rows, width, from, to));
    } else {
      Object[] arrays = {totals.totals(), totals.data(), totals.totals()};
      totals.scatter().run(arrays, ids, rows, length, count, width, workers);
    }
  }

  /** Sums, in registers, each of the sorted segments that start in a range of positions. */
  private void sumRuns(Object[] arrays, int @Nullable [] rows, int width, int from, int to) {
    int start = from;
    while (start > 0 && start < to && ids[start] == ids[from - 1]) {
      start++;
    }
    var set = new RowSet(0);
    for (int end; start < to; start = end) {
      end = endOfRun(start);
      set.pick(rows, start, end, width);
      Sums.OF_FLOATS.run(arrays, set, 0, ids[start] * width, width);
    }
  }

  /** Returns the position after the equal ids that begin at {@code start}. */
  private int endOfRun(int start) {
    int id = ids[start];
    int end = start + 1;
    while (end < length && ids[end] == id) {
      end++;
    }
    return end;
  }

  /** Combines the rows of the data into those of the output, as they are. */
  void combine(Workers workers, ScatterLoop loop, HostTensor data, HostTensor output) {
    Object[] arrays = {output.array(), data.array(), output.array()};
    loop.run(arrays, ids, null, length, count, Rows.width(output), workers);
  }

  /** Given sorted ids, copies each segment's first row to the output, and returns the others. */
  Segments takeFirstRows(HostTensor data, HostTensor output) {
    int width = Rows.width(output);
    int[] rest = Arrays.copyOf(ids, length);
    for (int i = 0, previous = -1; i < length; previous = ids[i++]) {
      if (ids[i] != previous) {
        Runs.copy(data.array(), i * width, output.array(), ids[i] * width, width);
        rest[i] = -1;
      }
    }
    return new Segments(HostTensor.vector(rest), count);
  }

  void divide(Totals totals, Divisor divisor, int width) {
    if (divisor == Divisor.ONE) {
      return;
    }
    int[] sizes = sizes();
    for (int id = 0; id < count; id++) {
      if (sizes[id] > 1) {
        totals.divide(
            id * width, width, divisor == Divisor.COUNT ? sizes[id] : Math.sqrt(sizes[id]));
      }
    }
  }

  /** Sets the rows of segments without members to zero. */
  void clearEmpty(HostTensor output, int width) {
    int[] sizes = sizes();
    for (int id = 0; id < count; id++) {
      if (sizes[id] == 0) {
        Storage.clear(output.array(), id * width, (id + 1) * width);
      }
    }
  }

  private int[] sizes() {
    int[] sizes = new int[count];
    for (int start = 0, end; start < length; start = end) {
      end = endOfRun(start);
      sizes[ids[start]] += end - start;
    }
    return sizes;
  }
}
