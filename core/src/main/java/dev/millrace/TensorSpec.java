package dev.millrace;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/**
 * Describes an input or an output.
 *
 * @param name what it is called in a signature
 * @param dtype the type of its elements
 * @param shape its shape, which may be partly unknown
 */
public record TensorSpec(String name, DType dtype, Shape shape) {
  /** Returns the description with these dimensions, of which -1 is an unknown one. */
  public static TensorSpec of(String name, DType dtype, long... dims) {
    return new TensorSpec(name, dtype, Shape.of(dims));
  }

  /** Tells whether a tensor has this dtype and a shape that does not contradict this one. */
  public boolean accepts(Tensor tensor) {
    return tensor.dtype() == dtype && shape.isCompatibleWith(tensor.shape());
  }

  /** Returns text such as {@code features: float32[?, 64]}. */
  @Override
  public String toString() {
    return name + ": " + dtype + shape;
  }
}
