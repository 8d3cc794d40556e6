package dev.millrace.kernel.dense;

import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.math.Conversion;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.IntFunction;

/** Moves tensors to and from the dtype that a product is computed in, by way of scratch space. */
final class Widening {
  private Widening() {}

  /** Returns a tensor's values in a dtype: itself, or a copy. */
  static HostTensor read(KernelCall call, HostTensor tensor, DType dtype) {
    HostTensor wide = room(call, tensor, dtype);
    store(call, tensor, wide);
    return wide;
  }

  /** Returns where to compute a result in a dtype, to {@link #store} it from there. */
  static HostTensor room(KernelCall call, HostTensor result, DType dtype) {
    return result.dtype() == dtype ? result : call.scratch(dtype, result.shape());
  }

  static void store(KernelCall call, HostTensor from, HostTensor to) {
    if (from.dtype() != to.dtype()) {
      Conversion.run(call.workers(), from, to);
    }
  }

  /** Returns what gives working arrays of a dtype by their length. */
  static IntFunction<Object> scratch(KernelCall call, DType dtype) {
    return length -> call.scratch(dtype, Shape.of(length)).array();
  }
}
