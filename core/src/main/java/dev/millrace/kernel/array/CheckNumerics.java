package dev.millrace.kernel.array;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;

/** Passes a tensor on, unless it holds a NaN or an infinity. */
final class CheckNumerics {
  private CheckNumerics() {}

  static void register(Kernels kernels) {
    kernels.add("CheckNumerics", ShapeRule.UNCHANGED, CheckNumerics::prepare).borrowsInputs();
    kernels.add("CheckNumericsV2", ShapeRule.UNCHANGED, CheckNumerics::prepare).borrowsInputs();
  }

  private static Kernel prepare(KernelSetup setup) {
    String message = setup.attrs().getString("message");
    return call -> {
      HostTensor input = call.input(0);
      float[] narrow = input.dtype() == DType.FLOAT64 ? null : input.cast(DType.FLOAT32).floats();
      for (int i = 0; i < input.size(); i++) {
        double value = narrow == null ? input.doubles()[i] : narrow[i];
        if (!Double.isFinite(value)) {
          throw invalid("%s: element %d of %s is %s.", message, i, input, value);
        }
      }
      call.setOutput(0, input);
    };
  }
}
