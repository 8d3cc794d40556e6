package dev.millrace.nn;

import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.nn.training.Captures;
import dev.millrace.nn.training.Columns;
import dev.millrace.nn.training.Freezing;
import dev.millrace.types.StatusCode;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** A function as a model, whose variables are found by watching it. */
final class FunctionModel implements Model {
  private final BiFunction<Map<String, Tensor>, Boolean, Map<String, Tensor>> function;
  private final Captures captures = new Captures();

  FunctionModel(BiFunction<Map<String, Tensor>, Boolean, Map<String, Tensor>> function) {
    this.function = function;
  }

  @Override
  public Map<String, Tensor> call(Map<String, Tensor> inputs, boolean training) {
    if (!captures.wasCalled()) {
      // The variables' paths follow from the order of their use. Only training with nothing frozen
      // uses all, dropout's random state too, so that is traced first whatever the call.
      List<TensorSpec> specs =
          inputs.entrySet().stream()
              .map(e -> new TensorSpec(e.getKey(), e.getValue().dtype(), e.getValue().shape()))
              .toList();
      Freezing.NONE.resolve().during(() -> Columns.trace(specs, symbols -> watched(symbols, true)));
    }
    return watched(inputs, training && !Freezing.covers(this));
  }

  private Map<String, Tensor> watched(Map<String, Tensor> inputs, boolean training) {
    return captures.watch(() -> function.apply(new Inputs(inputs), training));
  }

  @Override
  public Map<String, ?> children() {
    return captures.addedTo(Map.of());
  }

  /** Names a missing input, which would otherwise be a null somewhere inside a layer. */
  private static final class Inputs extends AbstractMap<String, Tensor> {
    private final Map<String, Tensor> given;

    Inputs(Map<String, Tensor> given) {
      this.given = Collections.unmodifiableMap(new TreeMap<>(given));
    }

    @Override
    public Tensor get(Object name) {
      Tensor input = given.get(name);
      if (input == null) {
        throw StatusCode.NOT_FOUND.error(
            "The model needs the input '%s', but got only %s.", name, given.keySet());
      }
      return input;
    }

    @Override
    public Tensor getOrDefault(Object name, Tensor fallback) {
      return given.getOrDefault(name, fallback);
    }

    @Override
    public Set<Entry<String, Tensor>> entrySet() {
      return given.entrySet();
    }
  }
}
