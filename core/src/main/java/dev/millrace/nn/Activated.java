package dev.millrace.nn;

import dev.millrace.Tensor;
import dev.millrace.nn.training.Captures;
import dev.millrace.nn.training.Freezing;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * A layer and then a function. The paths of the layer's variables stay as they are, and those that
 * the function uses are found by watching it run.
 */
final class Activated implements Composite {
  private final Layer layer;
  private final UnaryOperator<Tensor> function;
  private final Captures captures = new Captures();

  Activated(Layer layer, UnaryOperator<Tensor> function) {
    this.layer = layer;
    this.function = function;
  }

  @Override
  public Flow pass(Flow input, boolean training) {
    Flow inner =
        input.through(layer, training && !Freezing.covers(this) && !Freezing.covers(layer));
    return inner.to(captures.watch(() -> function.apply(inner.value())));
  }

  @Override
  public Map<String, ?> children() {
    return captures.addedTo(layer.children());
  }
}
