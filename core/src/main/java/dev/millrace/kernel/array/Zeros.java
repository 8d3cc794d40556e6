package dev.millrace.kernel.array;

import dev.millrace.host.HostTensor;
import dev.millrace.host.Variant;
import dev.millrace.kernel.KernelCall;
import dev.millrace.types.DType;
import java.util.Arrays;

/** The zeros of a tensor's shape, also inside lists and other variants. */
public final class Zeros {
  private Zeros() {}

  /** Returns a new tensor that is shaped like {@code model}. */
  public static HostTensor like(HostTensor model) {
    HostTensor zeros = HostTensor.zeros(model.dtype(), model.shape());
    if (model.dtype() == DType.VARIANT) {
      Arrays.setAll(
          zeros.objects(),
          i -> model.objects()[i] instanceof Variant value ? value.zerosLike() : null);
    }
    return zeros;
  }

  static void run(KernelCall call) {
    if (call.input(0).dtype() == DType.VARIANT) {
      call.setOutput(0, like(call.input(0)));
    } else {
      call.zeroedOutput(0);
    }
  }
}
