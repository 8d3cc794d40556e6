package dev.millrace.kernel.training;

import dev.millrace.host.Complex;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.training.Update.Value;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Evaluates an update in double precision, real or complex, a block of elements at a time. */
final class WideEvaluation implements Evaluation {
  private static final int BLOCK = 1024;

  private final Update update;
  private final HostTensor[] inputs;
  private final int gradient;
  private final boolean complex;

  /** Takes the op's inputs, with each variable's value in the place of its handle. */
  WideEvaluation(Update update, HostTensor[] inputs, int gradient) {
    this.update = update;
    this.inputs = inputs;
    this.gradient = gradient;
    this.complex = inputs[gradient].dtype().isComplex();
  }

  @Override
  public void apply(int variableAt, int gradientAt, int count) {
    for (int done = 0; done < count; done += BLOCK) {
      applyBlock(variableAt + done, gradientAt + done, Math.min(BLOCK, count - done));
    }
  }

  private void applyBlock(int variableAt, int gradientAt, int count) {
    Object[] blocks = new Object[update.values().size()];
    for (Value value : update.values()) {
      blocks[value.id] =
          switch (value.operation) {
            case CONSTANT -> widen(HostTensor.scalar(value.immediate));
            case INPUT -> read(value, value.immediate == gradient ? gradientAt : variableAt, count);
            default ->
                combine(
                    value.operation,
                    blocks[value.operands.getFirst().id],
                    blocks[value.operands.getLast().id]);
          };
    }
    HostTensor narrow = HostTensor.zeros(inputs[gradient].dtype(), Shape.of(count));
    update
        .results()
        .forEach((variable, value) -> {
          narrow.store(blocks[value.id]);
          System.arraycopy(narrow.array(), 0, inputs[variable].array(), variableAt, count);
        });
  }

  private Object read(Value value, int at, int count) {
    HostTensor input = inputs[value.immediate];
    if (value.uniform) {
      return widen(input);
    }
    HostTensor block = HostTensor.zeros(input.dtype(), Shape.of(count));
    System.arraycopy(input.array(), at, block.array(), 0, count);
    return widen(block);
  }

  private Object widen(HostTensor tensor) {
    return complex ? tensor.toComplexes() : tensor.toDoubles();
  }

  /** Combines two blocks; one of a single element stands for all. */
  private static Object combine(Operation operation, Object a, Object b) {
    if (a instanceof double[] x && b instanceof double[] y) {
      double[] result = new double[Math.max(x.length, y.length)];
      for (int i = 0; i < result.length; i++) {
        result[i] = operation.apply(x[x.length == 1 ? 0 : i], y[y.length == 1 ? 0 : i]);
      }
      return result;
    }
    Complex[] x = (Complex[]) a;
    Complex[] y = (Complex[]) b;
    Complex[] result = new Complex[Math.max(x.length, y.length)];
    Arrays.setAll(result, i -> operation.apply(x[i % x.length], y[i % y.length]));
    return result;
  }
}
