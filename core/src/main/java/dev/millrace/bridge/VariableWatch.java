package dev.millrace.bridge;

import dev.millrace.Tensor;
import dev.millrace.Variable;
import dev.millrace.eager.Recorder;
import dev.millrace.eager.TensorState;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.types.DType;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Notes the variables and other resources that the ops in its scope use. Unlike other recorders it
 * does not cause function calls to be replayed, and it is told of a call before a tape has it
 * replayed. So it finds the same variables in the same order with and without a tape.
 */
public final class VariableWatch implements Recorder {
  private final Set<Variable> used = new LinkedHashSet<>();
  private final Set<Tensor> others = new LinkedHashSet<>();

  /** Returns the variables in the order of their first use. */
  public List<Variable> variables() {
    return List.copyOf(used);
  }

  /** Returns the handles of the other resources, such as tables, in that order too. */
  public List<Tensor> otherResources() {
    return List.copyOf(others);
  }

  @Override
  public void beforeOp(TensorState[] inputs) {
    for (TensorState input : inputs) {
      Tensor tensor = Bridge.tensor(input);
      Variable variable = Bridge.variableOf(tensor);
      if (variable != null) {
        used.add(variable);
      } else if (tensor.dtype() == DType.RESOURCE
          && !tensor.isSymbolic()
          && !Bridge.isOpaque(tensor)) {
        others.add(tensor);
      }
    }
  }

  /** Does nothing, since the inputs were noted before the op was dispatched. */
  @Override
  public void afterOp(
      String op,
      Attributes attrs,
      TensorState[] inputs,
      TensorState[] outputs,
      FunctionLibrary library) {}

  @Override
  public boolean needsEveryOp() {
    return false;
  }
}
