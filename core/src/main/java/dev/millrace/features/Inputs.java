package dev.millrace.features;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.types.DType;

/** Checks a layer's input, and converts it to the dtype that the layer computes in. */
final class Inputs {
  private Inputs() {}

  /** Returns numbers of any real dtype, or booleans, as float32. */
  static Tensor numbers(Operand input, String layer) {
    DType dtype = input.dtype();
    require(
        dtype.isFloating() || dtype.isInteger() || dtype == DType.BOOL,
        "The %s layer takes numbers, but got %s%s.",
        layer,
        dtype,
        input.shape());
    return input.cast(DType.FLOAT32);
  }

  /** Returns strings as they are, or integers of any width as int64. */
  static Tensor keys(Operand input, DType keyType, String layer) {
    boolean takesStrings = keyType == DType.STRING;
    require(
        takesStrings ? input.dtype() == DType.STRING : input.dtype().isInteger(),
        "This %s layer takes %s, but got %s%s.",
        layer,
        takesStrings ? "strings" : "integer ids",
        input.dtype(),
        input.shape());
    return takesStrings ? input.asTensor() : input.cast(DType.INT64);
  }
}
