package dev.millrace.kernel.array.index;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Runs;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.types.Shape;
import java.util.List;

/** Moves equally long runs of elements between arrays of any one {@link Storage}. */
public final class Rows {
  private Rows() {}

  /** Copies row {@code picks[i]} to row {@code i} for each i below count, unless it is negative. */
  public static void gather(Object from, int[] picks, int count, int width, Object to) {
    for (int i = 0; i < count; i++) {
      if (picks[i] >= 0) {
        Runs.copy(from, picks[i] * width, to, i * width, width);
      }
    }
  }

  /** Fills a new tensor with copies of {@code pattern}, whose size divides its own. */
  public static void fill(HostTensor pattern, HostTensor to) {
    int size = to.size();
    int filled = Math.min(pattern.size(), size);
    System.arraycopy(pattern.array(), 0, to.array(), 0, filled);
    Runs.repeat(to.array(), 0, filled, size);
  }

  /** Returns the first output, of this shape and filled with copies of {@code pattern}. */
  public static HostTensor filledOutput(KernelCall call, Shape shape, HostTensor pattern) {
    if (pattern.size() == 1 && hasNoBits(pattern.array())) {
      return call.zeroedOutput(0, shape);
    }
    HostTensor output = call.output(0, shape);
    if (pattern.size() == 1) {
      StridedCopy.fill(pattern, output, call.workers());
    } else {
      fill(pattern, output);
    }
    return output;
  }

  private static boolean hasNoBits(Object scalar) {
    return switch (scalar) {
      case float[] a -> Float.floatToRawIntBits(a[0]) == 0;
      case double[] a -> Double.doubleToRawLongBits(a[0]) == 0;
      case int[] a -> a[0] == 0;
      case long[] a -> a[0] == 0;
      default -> false;
    };
  }

  /** Returns an input broadcast to a shape, in the call's scratch space. */
  public static HostTensor broadcast(KernelCall call, int input, Shape shape) {
    HostTensor full = call.scratch(call.input(input).dtype(), shape);
    StridedCopy.broadcast(call.input(input), full);
    return full;
  }

  /** Returns the chosen rows of a tensor; a negative pick gives a row of zeros. */
  public static HostTensor take(HostTensor from, int[] picks) {
    HostTensor taken = HostTensor.zeros(from.dtype(), from.shape().with(0, picks.length));
    gather(from.array(), picks, picks.length, width(from), taken.array());
    return taken;
  }

  /** Returns a copy of the rows {@code [from, to)}. */
  public static HostTensor slice(HostTensor tensor, int from, int to) {
    return copyOf(tensor, from * width(tensor), tensor.shape().with(0, to - from));
  }

  /** Returns a copy of the elements from {@code offset} on, as many as fill {@code shape}. */
  public static HostTensor copyOf(HostTensor tensor, int offset, Shape shape) {
    HostTensor part = HostTensor.zeros(tensor.dtype(), shape);
    System.arraycopy(tensor.array(), offset, part.array(), 0, part.size());
    return part;
  }

  /** Joins one or more tensors of one dtype along their first axis. */
  public static HostTensor concat(List<HostTensor> parts) {
    Shape anyLength = parts.getFirst().shape().with(0, Shape.UNKNOWN);
    long rows = 0;
    for (HostTensor part : parts) {
      rows += anyLength.merge(part.shape()).size(0);
    }
    HostTensor all = HostTensor.zeros(parts.getFirst().dtype(), anyLength.with(0, rows));
    int at = 0;
    for (HostTensor part : parts) {
      System.arraycopy(part.array(), 0, all.array(), at, part.size());
      at += part.size();
    }
    return all;
  }

  /** Returns the number of elements in one row. */
  public static int width(HostTensor tensor) {
    return Axes.sizeFrom(tensor.shape(), 1);
  }
}
