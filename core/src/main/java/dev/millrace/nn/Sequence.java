package dev.millrace.nn;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.Map;

/** Layers that each take the output of the one before. */
record Sequence(List<Layer> layers) implements Layer {
  @Override
  public Tensor call(Operand input, boolean training) {
    Tensor value = input.asTensor();
    for (int i = 0; i < layers.size(); i++) {
      try {
        value = layers.get(i).call(value, training);
      } catch (MillraceException e) {
        throw e.at("Layer " + i);
      }
    }
    return value;
  }

  @Override
  public Map<String, ?> children() {
    return layers.isEmpty() ? Map.of() : Map.of("layers", layers);
  }
}
