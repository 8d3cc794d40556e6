package dev.millrace.graph;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link ShapeRule} sees. While a graph is built or compiled, shapes may be partly unknown
 * and most values absent. Just before a kernel runs, every shape and value is known.
 */
public interface ShapeContext {
  Attributes attrs();

  int inputCount();

  int outputCount();

  DType inputType(int index);

  Shape input(int index);

  /** Returns an input's value if it is known. Ask only for values that decide a shape. */
  @Nullable HostTensor value(int index);

  /** Says what is known of an output's shape. An output that is not set is unknown. */
  void setOutput(int index, Shape shape);

  /**
   * Returns what is known of the values of an integer scalar or vector, or null if not even their
   * number is known. An element that is not known is {@link #UNKNOWN_VALUE}.
   */
  long @Nullable [] partialValue(int index);

  /** Stands for an unknown element in {@link #partialValue}. */
  long UNKNOWN_VALUE = Long.MIN_VALUE;

  /** Reads an integer vector as a shape. Negative sizes are refused, unknown ones are unknown. */
  default Shape shapeValue(int index) {
    long[] sizes = partialValue(index);
    if (sizes == null) {
      return Shape.unknown();
    }
    long[] dims = new long[sizes.length];
    for (int i = 0; i < dims.length; i++) {
      if (sizes[i] < 0 && sizes[i] != UNKNOWN_VALUE) {
        throw invalid("Dimension %d of a shape is %d, but must not be negative.", i, sizes[i]);
      }
      dims[i] = Math.max(sizes[i], Shape.UNKNOWN);
    }
    return Shape.of(dims);
  }

  /** Returns an input's shape, after checking that it has this rank. */
  default Shape input(int index, int rank) {
    Shape shape = input(index);
    if (shape.hasRank() && shape.rank() != rank) {
      throw invalid("Input %d must have rank %d, but has shape %s.", index, rank, shape);
    }
    return shape.hasRank() ? shape : Shape.ofRank(rank);
  }

  /** Returns an input's shape, after checking that it has this rank or a higher one. */
  default Shape inputOfRankAtLeast(int index, int rank) {
    Shape shape = input(index);
    if (shape.hasRank() && shape.rank() < rank) {
      throw invalid("Input %d must have rank %d or more, but has shape %s.", index, rank, shape);
    }
    return shape;
  }

  /**
   * Returns the shape of what a resource or variant input holds: a variable's value, or each
   * element of a list. It is always unknown at run time, where the kernel can look for itself.
   */
  default Shape contentShape(int index) {
    return Shape.unknown();
  }

  /** Says what is known of the shape of what a resource or variant output holds. */
  default void setContentShape(int index, Shape shape) {}
}
