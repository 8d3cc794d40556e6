package dev.millrace.nn;

import dev.millrace.nn.training.Freezing;
import dev.millrace.types.MillraceException;
import java.util.List;
import java.util.Map;

/** Layers that each take the output of the one before. */
record Sequence(List<Layer> layers) implements Composite {
  @Override
  public Flow pass(Flow input, boolean training) {
    Flow flow = input;
    for (int i = 0; i < layers.size(); i++) {
      Layer layer = layers.get(i);
      try {
        flow = flow.through(layer, training && !Freezing.covers(layer));
      } catch (MillraceException e) {
        throw e.at("Layer " + i);
      }
    }
    return flow;
  }

  @Override
  public Map<String, ?> children() {
    return layers.isEmpty() ? Map.of() : Map.of("layers", layers);
  }
}
