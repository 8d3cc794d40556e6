package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A layer that is called with a mask, which a function finds in its input. */
record Masked(Layer layer, UnaryOperator<Tensor> maskOf) implements Layer {
  @Override
  public Tensor call(Operand input, boolean training) {
    Tensor value = input.asTensor();
    return layer.call(value, maskOf.apply(value), training);
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    Tensor value = input.asTensor();
    return layer.call(value, maskOf.apply(value).logicalAnd(mask), training);
  }

  @Override
  public Map<String, ?> children() {
    return layer.children();
  }
}
