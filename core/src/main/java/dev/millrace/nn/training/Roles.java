package dev.millrace.nn.training;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A batch's tensors, sorted by what they are for.
 *
 * @param inputs by the name that the model knows them by
 * @param labels by output
 * @param weights by output, for those that have sample weights
 */
record Roles(Map<String, Tensor> inputs, Map<String, Tensor> labels, Map<String, Tensor> weights) {
  private static final Set<String> LABEL_NAMES =
      Set.of("1", "y", "label", "labels", "target", "targets");
  private static final String INPUTS = "0";
  private static final String LABELS = "1";
  private static final String WEIGHTS = "2";

  static Roles of(Map<String, Tensor> batch, List<Output> outputs) {
    boolean isLayer = outputs.getFirst().name().equals(Output.OF_LAYER);
    boolean isTuple = batch.keySet().stream().allMatch(name -> name.matches("[012](\\..+)?"));
    var roles = new Roles(new LinkedHashMap<>(), new HashMap<>(), new HashMap<>());
    Set<String> taken = new HashSet<>();
    for (Output output : outputs) {
      String labels =
          isLayer
              ? labelsOfLayer(batch)
              : isTuple ? within(LABELS, output, batch, outputs.size() == 1) : output.name();
      Tensor found = labels == null ? null : batch.get(labels);
      if (labels == null || found == null) {
        throw isLayer
            ? cannotTell(batch)
            : invalid(
                "The batches have no labels for the output '%s'. They hold %s.",
                output.name(), batch.keySet());
      }
      roles.labels.put(output.name(), found);
      taken.add(labels);

      String weights = output.sampleWeights();
      if (weights == null && isTuple) {
        weights = within(WEIGHTS, output, batch, true);
      }
      if (weights != null) {
        roles.weights.put(output.name(), weights(batch, weights));
        taken.add(weights);
      }
    }
    batch.forEach((name, tensor) -> {
      if (!taken.contains(name) && (!isTuple || name.startsWith(INPUTS))) {
        roles.inputs.put(isTuple ? name.replaceFirst("^0\\.", "") : name, tensor);
      }
      require(
          !isTuple || !name.startsWith(WEIGHTS) || taken.contains(name),
          "The batches hold the weights '%s', which belong to no output with a loss.",
          name);
    });
    if (!isLayer) {
      return roles;
    }
    if (roles.inputs.size() != 1) {
      throw cannotTell(batch);
    }
    return new Roles(
        Map.of(Output.OF_LAYER, roles.inputs.values().iterator().next()),
        roles.labels,
        roles.weights);
  }

  private static MillraceException cannotTell(Map<String, Tensor> batch) {
    return invalid(
        "Cannot tell the inputs and the labels among %s. Map each element to Element.of(inputs, labels),"
            + " name the weights in withSampleWeights, or train a Model, which takes several inputs.",
        batch.keySet());
  }

  private static @Nullable String labelsOfLayer(Map<String, Tensor> batch) {
    List<String> found = batch.keySet().stream().filter(LABEL_NAMES::contains).toList();
    return found.size() == 1 ? found.getFirst() : null;
  }

  /** Finds an output's entry in a part of a tuple, or else that part itself if it may serve. */
  private static @Nullable String within(
      String part, Output output, Map<String, Tensor> batch, boolean mayBeWhole) {
    String entry = part + "." + output.name();
    return batch.containsKey(entry) ? entry : mayBeWhole && batch.containsKey(part) ? part : null;
  }

  private static Tensor weights(Map<String, Tensor> batch, String name) {
    Tensor weights = batch.get(name);
    if (weights == null || weights.dtype() == DType.STRING) {
      throw invalid(
          "The sample weights must be numbers under '%s', but the batches hold %s.",
          name, weights == null ? batch.keySet() : "strings there");
    }
    return weights.cast(DType.FLOAT64);
  }
}
