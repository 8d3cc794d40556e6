package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.nn.training.Freezing;
import java.util.Map;

/** Zeroes random elements in training. Its random state is a variable, so checkpoints hold it. */
record Dropout(double rate, Rng rng) implements Layer {
  @Override
  public Tensor call(Operand input, boolean training) {
    return training && rate > 0 && !Freezing.covers(this)
        ? rng.dropout(input, rate)
        : input.asTensor();
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    return call(input, training);
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("rng", rng.state());
  }
}
