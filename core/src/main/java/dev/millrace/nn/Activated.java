package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A layer and then a function, which leaves the paths of its variables as they are. */
record Activated(Layer layer, UnaryOperator<Tensor> function) implements Layer {
  @Override
  public Tensor call(Operand input, boolean training) {
    return function.apply(layer.call(input, training));
  }

  @Override
  public Map<String, ?> children() {
    return layer.children();
  }
}
