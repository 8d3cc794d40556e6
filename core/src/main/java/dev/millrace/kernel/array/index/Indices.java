package dev.millrace.kernel.array.index;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the integer inputs that give axes, sizes and positions. */
public final class Indices {
  /** A value that a shape rule cannot know yet. */
  public static final long UNKNOWN = ShapeContext.UNKNOWN_VALUE;

  private Indices() {}

  /** Returns an input that must be a scalar, or {@link #UNKNOWN}. */
  public static long scalar(ShapeContext shapes, int index) {
    shapes.input(index, 0);
    long[] values = shapes.partialValue(index);
    return values == null ? UNKNOWN : values[0];
  }

  /** Returns a scalar input that must not be negative, or -1 if it is not known. */
  public static long size(ShapeContext shapes, int index, String what) {
    return asSize(scalar(shapes, index), what);
  }

  /** Returns a value that must not be negative as a dimension, which is -1 if it is not known. */
  public static long asSize(long value, String what) {
    if (value < 0 && value != UNKNOWN) {
      throw invalid("%s must not be negative, but is %d.", what, value);
    }
    return Math.max(value, Shape.UNKNOWN);
  }

  /** Returns what is known of an input that must be a vector, or null if its length is not. */
  public static long @Nullable [] vector(ShapeContext shapes, int index) {
    long length = shapes.input(index, 1).size(0);
    long[] values = shapes.partialValue(index);
    return values != null || length < 0 ? values : unknowns(Storage.sizeOf(Shape.of(length)));
  }

  /** Like {@link #vector(ShapeContext, int)}, for one value per axis; {@code rank} may be -1. */
  public static long @Nullable [] perAxis(ShapeContext shapes, int index, int rank, String what) {
    long[] values = vector(shapes, index);
    if (values == null) {
      return rank < 0 ? null : unknowns(rank);
    }
    if (rank >= 0 && values.length != rank) {
      throw invalid(
          "Expected one value in '%s' for each of %d axes, but got %d.", what, rank, values.length);
    }
    return values;
  }

  public static long[] unknowns(int count) {
    long[] values = new long[count];
    Arrays.fill(values, UNKNOWN);
    return values;
  }

  /** Returns a vector input as a shape. */
  public static Shape shape(ShapeContext shapes, int index) {
    shapes.input(index, 1);
    return shapes.shapeValue(index);
  }

  /** Returns a vector input as a shape, in which -1 is an unknown size; a scalar says nothing. */
  public static Shape partialShape(ShapeContext shapes, int index) {
    long[] sizes = shapes.input(index).rank() == 1 ? shapes.partialValue(index) : null;
    if (sizes == null) {
      return Shape.unknown();
    }
    long[] dims = new long[sizes.length];
    Arrays.setAll(dims, i -> sizes[i] == UNKNOWN ? Shape.UNKNOWN : sizes[i]);
    return Shape.of(dims);
  }

  /** Returns the values of an integer tensor in an array of the exact length, not to be changed. */
  public static long[] longs(HostTensor tensor) {
    if (tensor.dtype() != DType.INT32) {
      return tensor.toLongs();
    }
    int[] narrow = tensor.ints();
    long[] wide = new long[tensor.size()];
    for (int i = 0; i < wide.length; i++) {
      wide[i] = narrow[i];
    }
    return wide;
  }

  /** Like {@link #longs}, but the array may be the tensor's own, and longer than it. */
  public static long[] wide(HostTensor tensor) {
    return tensor.dtype() == DType.INT64 ? tensor.longs() : longs(tensor);
  }

  /**
   * Returns the values of an integer tensor, each as the nearest int. The array may be the tensor's
   * own, and longer than it.
   */
  public static int[] saturated(HostTensor tensor) {
    if (tensor.dtype() == DType.INT32) {
      return tensor.ints();
    }
    long[] wide = wide(tensor);
    int[] narrow = new int[tensor.size()];
    for (int i = 0; i < narrow.length; i++) {
      narrow[i] = (int) Math.max(Integer.MIN_VALUE, Math.min(wide[i], Integer.MAX_VALUE));
    }
    return narrow;
  }

  /** Fills an int32 or int64 tensor, refusing values that do not fit. */
  public static void store(long[] values, HostTensor to) {
    if (to.dtype() == DType.INT64) {
      System.arraycopy(values, 0, to.longs(), 0, to.size());
      return;
    }
    for (int i = 0; i < to.size(); i++) {
      if (values[i] != (int) values[i]) {
        throw invalid("The value %d does not fit in int32; ask for int64.", values[i]);
      }
      to.ints()[i] = (int) values[i];
    }
  }

  /**
   * Returns indices after checking that they are in {@code [0, limit)}. The array may be the
   * tensor's own, and longer than it.
   */
  public static int[] below(long limit, HostTensor indices) {
    if (indices.dtype() == DType.INT32) {
      int[] own = indices.ints();
      // A loop without a branch runs on vectors. Either term is negative for a bad index.
      int last = (int) Math.min(limit - 1, Integer.MAX_VALUE);
      int signs = 0;
      for (int i = 0, count = indices.size(); i < count; i++) {
        signs |= own[i] | (last - own[i]);
      }
      for (int i = 0; signs < 0 && i < indices.size(); i++) {
        checked(own[i], i, limit);
      }
      return own;
    }
    long[] wide = wide(indices);
    int[] narrow = new int[indices.size()];
    for (int i = 0; i < narrow.length; i++) {
      narrow[i] = checked(wide[i], i, limit);
    }
    return narrow;
  }

  private static int checked(long index, int position, long limit) {
    if (index < 0 || index >= limit) {
      throw invalid("Index %d, at position %d, is not in [0, %d).", index, position, limit);
    }
    return (int) index;
  }
}
