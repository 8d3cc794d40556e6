package dev.millrace.nn.training;

import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.model.Trackable;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A layer or a model as a trainer sees it, with the losses that have variables.
 *
 * @param function from the inputs and {@code training} to the outputs
 * @param ofModel gives the model's trainable variables, which its first call may create
 */
public record Learner(
    Trackable model,
    BiFunction<Map<String, Tensor>, Boolean, Map<String, Tensor>> function,
    Supplier<List<Variable>> ofModel,
    Map<String, Trackable> losses) {
  /** Returns the variables that a checkpoint holds. */
  public List<Variable> variables() {
    return Stream.concat(Stream.of(model), losses.values().stream())
        .flatMap(part -> VariablePaths.of(part).values().stream())
        .distinct()
        .toList();
  }

  List<Variable> trainableVariables() {
    Stream<Variable> ofLosses =
        losses.values().stream()
            .flatMap(loss -> VariablePaths.of(loss).values().stream())
            .filter(Variable::isTrainable);
    return Stream.concat(ofModel.get().stream(), ofLosses).distinct().toList();
  }
}
