package dev.millrace.kernel.training;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.training.Update.Value;
import dev.millrace.simd.FloatChain;
import dev.millrace.simd.FloatOp;
import dev.millrace.simd.Loop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An update of float32 variables as one fused loop. What is the same for all elements is worked out
 * before it, in double precision.
 */
final class FloatUpdate {
  private final Update update;
  private final int gradient;

  /** The inputs of the loop. */
  private final List<Value> operands = new ArrayList<>();

  /** The variables that the outputs of the loop go to. */
  private final List<Integer> variables = new ArrayList<>();

  private final Loop loop;

  FloatUpdate(Update update, int gradient) {
    this.update = update;
    this.gradient = gradient;
    List<Value> computed =
        update.values().stream()
            .filter(value -> !value.uniform && !value.operands.isEmpty())
            .toList();
    computed.stream()
        .flatMap(value -> value.operands.stream())
        .filter(value -> !computed.contains(value))
        .distinct()
        .forEach(operands::add);
    List<Value> numbered = Stream.concat(operands.stream(), computed.stream()).toList();
    List<FloatChain.Step> steps = new ArrayList<>();
    for (Value value : computed) {
      FloatOp op = floatOp(value.operation);
      steps.add(
          new FloatChain.Step(
              op, value.operands.stream().limit(op.arity()).map(numbered::indexOf).toList()));
    }
    var outputs = new TreeMap<Integer, Integer>();
    update.results().forEach((variable, value) -> outputs.put(numbered.indexOf(value), variable));
    variables.addAll(outputs.values());
    int uniform =
        IntStream.range(0, operands.size()).map(i -> operands.get(i).uniform ? 1 << i : 0).sum();
    loop = new FloatChain(operands.size(), steps, List.copyOf(outputs.keySet())).loop(uniform);
  }

  private static FloatOp floatOp(Operation operation) {
    return operation == Operation.POW ? FloatOp.SQRT : FloatOp.valueOf(operation.name());
  }

  /**
   * Returns the run on these inputs, which have each variable's value in the place of its handle;
   * or null if they ask for a power other than the square root, which has no fused form.
   */
  @Nullable Evaluation bind(HostTensor[] inputs) {
    double[] scalars = new double[update.values().size()];
    for (Value value : update.values()) {
      if (value.uniform) {
        scalars[value.id] = scalar(value, inputs, scalars);
      } else if (value.operation == Operation.POW && scalars[value.operands.getLast().id] != 0.5) {
        return null;
      }
    }
    Object[] arrays = new Object[operands.size() + variables.size()];
    Arrays.setAll(arrays, i -> inputs[source(i)].array());
    return (variableAt, gradientAt, count) -> {
      int[] offsets = new int[arrays.length];
      for (int i = 0; i < offsets.length; i++) {
        if (i < operands.size() && operands.get(i).uniform) {
          offsets[i] = Loop.uniform((float) scalars[operands.get(i).id]);
        } else {
          offsets[i] = source(i) == gradient ? gradientAt : variableAt;
        }
      }
      loop.run(arrays, offsets, count);
    };
  }

  /** Returns the op's input behind an input or output of the loop; any will do for a scalar. */
  private int source(int index) {
    if (index >= operands.size()) {
      return variables.get(index - operands.size());
    }
    return operands.get(index).uniform ? gradient : operands.get(index).immediate;
  }

  private static double scalar(Value value, HostTensor[] inputs, double[] earlier) {
    return switch (value.operation) {
      case CONSTANT -> value.immediate;
      case INPUT -> inputs[value.immediate].asDouble();
      default ->
          value.operation.apply(
              earlier[value.operands.getFirst().id], earlier[value.operands.getLast().id]);
    };
  }
}
