package dev.millrace.kernel.math;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.simd.BroadcastLoop;
import dev.millrace.simd.FloatOp;
import dev.millrace.simd.Loop;
import dev.millrace.simd.Workers;
import dev.millrace.types.DType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Runs a {@link FloatOp} with broadcasting, over one of its inputs if that is no longer needed. */
final class FloatKernel implements Kernel {
  /** Up to this size, work on whole and single-valued operands is one call of the loop. */
  private static final int SMALL = 8192;

  private final FloatOp op;

  /** The op's last operand, if it comes from an attribute. */
  private final @Nullable HostTensor parameter;

  /** For the latest shapes. It is immutable, so threads may race to replace it. */
  private @Nullable BroadcastLoop plan;

  FloatKernel(FloatOp op) {
    this.op = op;
    this.parameter = null;
  }

  FloatKernel(FloatOp op, float parameter) {
    this.op = op;
    this.parameter = HostTensor.scalar(parameter);
  }

  @Override
  public void run(KernelCall call) {
    int count = call.inputCount();
    HostTensor x = call.input(0);
    HostTensor y = count > 1 ? call.input(1) : parameter != null ? parameter : x;
    HostTensor z = count > 2 ? call.input(2) : parameter != null ? parameter : y;
    apply(x, y, z, call.outputOverAny(0, count), call.workers());
  }

  /** Fills {@code out}. Operands beyond the op's arity repeat its last one. */
  void apply(HostTensor x, HostTensor y, HostTensor z, HostTensor out, Workers workers) {
    int size = out.size();
    if (size <= SMALL && isFlat(x, size) && isFlat(y, size) && isFlat(z, size)) {
      int uniform =
          (x.size() < size ? 1 : 0) | (y.size() < size ? 2 : 0) | (z.size() < size ? 4 : 0);
      op.loop(uniform & ((1 << op.arity()) - 1))
          .run(
              x.array(),
              at(x, size),
              y.array(),
              at(y, size),
              z.array(),
              at(z, size),
              out.array(),
              0,
              size);
    } else if (size > 0) {
      broadcast(Arrays.copyOf(new HostTensor[] {x, y, z}, op.arity()), out, workers);
    }
  }

  private void broadcast(HostTensor[] inputs, HostTensor out, Workers workers) {
    BroadcastLoop loop = plan;
    if (loop == null || !loop.fits(inputs)) {
      loop = new BroadcastLoop(op, inputs, out.shape());
      plan = loop;
    }
    Object[] arrays = new Object[inputs.length + 1];
    for (int i = 0; i < inputs.length; i++) {
      arrays[i] = inputs[i].array();
    }
    arrays[inputs.length] = out.array();
    loop.run(arrays, op.cost(), workers);
  }

  private static boolean isFlat(HostTensor operand, int size) {
    return operand.size() == size || (operand.size() == 1 && operand.dtype() == DType.FLOAT32);
  }

  private static int at(HostTensor operand, int size) {
    return operand.size() < size ? Loop.uniform(operand.floats()[0]) : 0;
  }
}
