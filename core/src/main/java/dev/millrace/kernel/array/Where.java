package dev.millrace.kernel.array;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Lists the coordinates of the elements that are not zero. */
final class Where {
  /** A block of so many elements is skipped at once if all are false. */
  private static final int BLOCK = 64;

  private static final boolean[] NONE = new boolean[BLOCK];

  private Where() {}

  static void shape(ShapeContext shapes) {
    shapes.setOutput(0, Shape.of(Shape.UNKNOWN, shapes.input(0).rank()));
  }

  static void run(KernelCall call) {
    HostTensor input = call.input(0);
    boolean[] mask = nonzero(input);
    int size = input.size();
    int count = 0;
    for (int start = 0, end; start < size; start = end) {
      end = start + Math.min(BLOCK, size - start);
      count += isEmpty(mask, start, end) ? 0 : count(mask, start, end);
    }
    long[] output = call.output(0, Shape.of(count, input.rank())).longs();
    if (input.rank() == 0 || count == 0) {
      return;
    }
    int[] found = call.scratch(DType.INT32, Shape.of(count + 1L)).ints();
    for (int start = 0, next = 0, end; next < count; start = end) {
      end = start + Math.min(BLOCK, size - start);
      next = isEmpty(mask, start, end) ? next : collect(mask, start, end, found, next);
    }
    int[] dims = input.shape().dims();
    call.workers()
        .forRanges(count, 2L * dims.length, (from, to) -> unravel(found, from, to, dims, output));
  }

  private static boolean isEmpty(boolean[] mask, int start, int end) {
    return Arrays.equals(mask, start, end, NONE, 0, end - start);
  }

  private static int count(boolean[] mask, int start, int end) {
    int count = 0;
    for (int i = start; i < end; i++) {
      count += mask[i] ? 1 : 0;
    }
    return count;
  }

  /** Appends the positions of the true elements in a range, and returns how many there then are. */
  private static int collect(boolean[] mask, int start, int end, int[] found, int count) {
    // Every position is written, and kept only if it is true: a branch would be mispredicted.
    for (int i = start; i < end; i++) {
      found[count] = i;
      count += mask[i] ? 1 : 0;
    }
    return count;
  }

  /** Writes the coordinates of ascending positions, dividing only once for each row. */
  private static void unravel(int[] positions, int from, int to, int[] dims, long[] output) {
    int rank = dims.length;
    int width = dims[rank - 1];
    for (int next = from; next < to; ) {
      int first = next;
      int row = positions[first] / width;
      for (int start = row * width; next < to && positions[next] - start < width; next++) {
        int column = positions[next] - start;
        output[next * rank + rank - 1] = column;
      }
      for (int axis = rank - 2; axis >= 0; row /= dims[axis--]) {
        int coordinate = row % dims[axis];
        for (int i = first; i < next; i++) {
          output[i * rank + axis] = coordinate;
        }
      }
    }
  }

  private static boolean[] nonzero(HostTensor input) {
    if (!input.dtype().isComplex()) {
      return input.cast(DType.BOOL).booleans();
    }
    Complex[] values = input.toComplexes();
    boolean[] mask = new boolean[values.length];
    for (int i = 0; i < mask.length; i++) {
      mask[i] = values[i].re() != 0 || values[i].im() != 0;
    }
    return mask;
  }
}
