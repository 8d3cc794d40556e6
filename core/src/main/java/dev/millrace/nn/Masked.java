package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.nn.training.Captures;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A layer that is called with a mask, which a function finds in its input. */
final class Masked implements Composite {
  private final Layer layer;
  private final UnaryOperator<Tensor> maskOf;
  private final Captures captures = new Captures();

  Masked(Layer layer, UnaryOperator<Tensor> maskOf) {
    this.layer = layer;
    this.maskOf = maskOf;
  }

  @Override
  public Flow pass(Flow input, boolean training) {
    Tensor own = captures.watch(() -> maskOf.apply(input.value()));
    Operand given = input.mask();
    return new Flow(input.value(), given == null ? own : own.logicalAnd(given))
        .through(layer, training);
  }

  @Override
  public Map<String, ?> children() {
    return captures.addedTo(layer.children());
  }
}
