package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.nn.training.Freezing;
import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Layers that each take the output of the one before. */
record Sequence(List<Layer> layers) implements Layer {
  @Override
  public Tensor call(Operand input, boolean training) {
    return run(input.asTensor(), null, training);
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    return run(input.asTensor(), mask, training);
  }

  private Tensor run(Tensor input, @Nullable Operand mask, boolean training) {
    Tensor value = input;
    for (int i = 0; i < layers.size(); i++) {
      Layer layer = layers.get(i);
      boolean trains = training && !Freezing.covers(layer);
      int rank = value.rank();
      try {
        value = mask == null ? layer.call(value, trains) : layer.call(value, mask, trains);
      } catch (MillraceException e) {
        throw e.at("Layer " + i);
      }
      if (value.rank() < Math.min(rank, 3)) {
        mask = null; // The axis of time is gone.
      }
    }
    return value;
  }

  @Override
  public Map<String, ?> children() {
    return layers.isEmpty() ? Map.of() : Map.of("layers", layers);
  }
}
