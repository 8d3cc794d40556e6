package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.nn.training.Captures;
import dev.millrace.nn.training.Freezing;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * A layer and then a function. The paths of the layer's variables stay as they are, and those that
 * the function uses are found by watching it run.
 */
final class Activated implements Layer {
  private final Layer layer;
  private final UnaryOperator<Tensor> function;
  private final Captures captures = new Captures();

  Activated(Layer layer, UnaryOperator<Tensor> function) {
    this.layer = layer;
    this.function = function;
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    return activated(layer.call(input, trains(training)));
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    return activated(layer.call(input, mask, trains(training)));
  }

  private boolean trains(boolean training) {
    return training && !Freezing.covers(this) && !Freezing.covers(layer);
  }

  private Tensor activated(Tensor value) {
    return captures.watch(() -> function.apply(value));
  }

  @Override
  public Map<String, ?> children() {
    return captures.addedTo(layer.children());
  }
}
