package dev.millrace.kernel.math;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.host.Casts;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Variant;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.FloatOp;
import dev.millrace.simd.Workers;
import dev.millrace.types.DType;

/** Sums of any number of tensors of one shape. */
final class AddN {
  /** Small enough that the running sum stays in cache while each input passes by. */
  private static final int BLOCK = 4096;

  private AddN() {}

  static void register(Kernels kernels) {
    Kernel sum = AddN::run;
    kernels.addPlain("AddN", Operands.SAME, sum);
    kernels.addPlain("AccumulateNV2", Operands.SAME, sum);
  }

  private static void run(KernelCall call) {
    HostTensor first = call.input(0);
    if (call.inputCount() == 1) {
      call.setOutput(0, first);
    } else if (first.dtype() == DType.FLOAT32) {
      addFloats(call);
    } else if (first.dtype() == DType.VARIANT) {
      HostTensor sum = first;
      for (int i = 1; i < call.inputCount(); i++) {
        sum = add(sum, call.input(i), call.workers());
      }
      call.setOutput(0, sum);
    } else {
      DType wide = Operands.wide(first.dtype());
      HostTensor sum = first.cast(wide).copy();
      for (int i = 1; i < call.inputCount(); i++) {
        BinaryKernel.apply(BinaryOp.ADD, sum, call.input(i).cast(wide), sum, call.workers());
      }
      Casts.convert(sum, call.output(0));
    }
  }

  private static void addFloats(KernelCall call) {
    float[][] inputs = new float[call.inputCount()][];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = call.input(i).floats();
    }
    HostTensor output = call.outputOverAny(0, 2);
    float[] sum = output.floats();
    call.workers()
        .forRanges(
            output.size(),
            inputs.length,
            (from, to) -> {
              for (int at = from, count; at < to; at += count) {
                count = Math.min(BLOCK, to - at);
                for (int i = 1; i < inputs.length; i++) {
                  FloatOp.ADD.apply(i == 1 ? inputs[0] : sum, at, inputs[i], at, sum, at, count);
                }
              }
            });
  }

  /** Adds tensors that variants hold, which no shape rule has checked. */
  private static HostTensor add(HostTensor x, HostTensor y, Workers workers) {
    require(
        x.dtype() == y.dtype()
            && x.shape().equals(y.shape())
            && (x.dtype().isNumeric() || x.dtype() == DType.VARIANT),
        "Cannot add %s and %s.",
        x,
        y);
    HostTensor sum = HostTensor.zeros(x.dtype(), x.shape());
    if (x.dtype() != DType.VARIANT) {
      BinaryKernel.apply(BinaryOp.ADD, x, y, sum, workers);
      return sum;
    }
    for (int i = 0; i < sum.size(); i++) {
      if (!(x.objects()[i] instanceof Variant one && y.objects()[i] instanceof Variant other)
          || one.getClass() != other.getClass()) {
        throw invalid("Only variants that hold the same kind of value can be added.");
      }
      sum.objects()[i] = one.add(other, (a, b) -> add(a, b, workers));
    }
    return sum;
  }
}
