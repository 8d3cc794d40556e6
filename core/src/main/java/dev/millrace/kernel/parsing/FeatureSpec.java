package dev.millrace.kernel.parsing;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * One thing that a node asks of each record.
 *
 * @param shape of a dense feature's values; a first dimension of -1 means any number of rows
 * @param fallback the input that holds a dense feature's default, or -1
 * @param outputs where the parts of the result go, in the order of the op's signature
 */
record FeatureSpec(Layout layout, DType dtype, Shape shape, int fallback, List<Integer> outputs) {
  enum Layout {
    SPARSE,
    DENSE,
    RAGGED
  }

  /** Tells whether this is a dense feature whose rows are padded to the most in the batch. */
  boolean isPadded() {
    return shape.rank() > 0 && shape.size(0) == Shape.UNKNOWN;
  }

  /** Throws unless a dense feature's default may have this shape. */
  void checkFallback(Shape given) {
    long size = given.elementCount();
    if (size >= 0 && (isPadded() ? size != 1 : size > 0 && !given.equals(shape))) {
      throw invalid("A default of shape %s does not suit a feature of shape %s.", given, shape);
    }
  }

  int output(int part) {
    return outputs.get(part);
  }
}
