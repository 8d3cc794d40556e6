package dev.millrace.nn;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.ConcreteFunction;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Variable;
import dev.millrace.model.Trackable;
import dev.millrace.nn.training.Columns;
import dev.millrace.nn.training.VariablePaths;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * A function from named tensors to named tensors that may have variables: what a {@link Layer} is
 * for one tensor. Inputs may have any dtype.
 *
 * {@snippet :
 * Layer hidden = nn.sequence(nn.dense(16).then(Tensor::relu), nn.dropout(0.1));
 * Layer cities = nn.embedding(100, 4), churn = nn.dense(1), spend = nn.dense(1);
 * Model model = Model.of((inputs, training) -> {
 *   Tensor joined = Tf.concat(List.of(inputs.get("usage"), cities.call(inputs.get("city"))), 1);
 *   Tensor shared = hidden.call(joined, training);
 *   return Map.of("churned", churn.call(shared), "spend", spend.call(shared));
 * });
 * }
 *
 * <p>To choose the paths of the variables in a checkpoint, implement this interface, with {@link
 * #children}.
 */
public interface Model extends Trackable {
  /**
   * Computes the outputs, eagerly or while a function is traced.
   *
   * @param training whether dropout drops, and batch normalisation learns from the batch
   */
  Map<String, Tensor> call(Map<String, Tensor> inputs, boolean training);

  /** Computes the outputs for inference. */
  default Map<String, Tensor> call(Map<String, Tensor> inputs) {
    return call(inputs, false);
  }

  /**
   * Returns a function of the inputs and of {@code training} as a model. The first call traces it,
   * and the variables and tables that it uses become the model's, under {@code captured}. Asking
   * the inputs for a name that they lack throws NOT_FOUND.
   */
  static Model of(BiFunction<Map<String, Tensor>, Boolean, Map<String, Tensor>> function) {
    return new FunctionModel(function);
  }

  /** Like {@link #trace(List)}. */
  @CanIgnoreReturnValue
  default ConcreteFunction<Map<String, Tensor>> trace(TensorSpec... inputs) {
    return trace(List.of(inputs));
  }

  /**
   * Traces inference for inputs of these names, dtypes and shapes, as {@code SavedModel.save} takes
   * it. That also creates the variables, as a checkpoint needs before it is restored.
   */
  @CanIgnoreReturnValue
  default ConcreteFunction<Map<String, Tensor>> trace(List<TensorSpec> inputs) {
    return Columns.trace(inputs, this::call);
  }

  /** Returns the variables that exist so far, as {@link Layer#variables} does. */
  default Map<String, Variable> variables() {
    return VariablePaths.of(this);
  }

  /** Returns those of the {@link #variables} that an optimizer should change. */
  default List<Variable> trainableVariables() {
    return variables().values().stream().filter(Variable::isTrainable).toList();
  }
}
