package dev.millrace;

import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/**
 * What ops take: a {@link Tensor}, or a {@link Variable}, which stands for its current value. The
 * everyday ops are its methods, under TensorFlow's names.
 *
 * <p>Two operands of an op must have the same dtype, and their shapes broadcast as in NumPy. A Java
 * number takes the dtype of the other operand. A negative axis counts from the end.
 */
public sealed interface Operand extends OperandMath, OperandReductions, OperandArrays
    permits Tensor, Variable {
  /** Returns a tensor itself, or reads a variable. */
  @Override
  Tensor asTensor();

  /** Returns the type of the elements. */
  DType dtype();

  /** Returns the dimensions. Those of a symbolic tensor may be partly unknown. */
  Shape shape();

  /** Returns the number of dimensions, or -1 for a symbolic tensor of unknown rank. */
  default int rank() {
    return shape().rank();
  }
}
