package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import org.jspecify.annotations.Nullable;

/**
 * A layer that is made of others. It also tells which mask its output has, so that it makes no
 * difference to a mask how layers are grouped.
 */
interface Composite extends Layer {
  /** What passes from one layer to the next. */
  record Flow(Tensor value, @Nullable Operand mask) {
    Flow through(Layer layer, boolean training) {
      if (layer instanceof Composite composite) {
        return composite.pass(this, training);
      }
      return to(mask == null ? layer.call(value, training) : layer.call(value, mask, training));
    }

    /** Returns an output with this mask, unless the axis of time is gone. */
    Flow to(Tensor output) {
      return new Flow(output, output.rank() < Math.min(value.rank(), 3) ? null : mask);
    }
  }

  Flow pass(Flow input, boolean training);

  @Override
  default Tensor call(Operand input, boolean training) {
    return pass(new Flow(input.asTensor(), null), training).value();
  }

  @Override
  default Tensor call(Operand input, Operand mask, boolean training) {
    return pass(new Flow(input.asTensor(), mask), training).value();
  }
}
