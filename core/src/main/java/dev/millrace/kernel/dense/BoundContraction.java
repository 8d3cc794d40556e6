package dev.millrace.kernel.dense;

import dev.millrace.cpu.product.Contraction;
import dev.millrace.cpu.product.Epilogue;
import dev.millrace.cpu.product.NarrowWeights;
import dev.millrace.cpu.product.PanelLayout;
import dev.millrace.cpu.product.Weights;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.ConstantCache;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.math.Conversion;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A float32 contraction together with its weights' packed form, if they are constant. */
final class BoundContraction {
  private final Contraction contraction;
  private final ConstantCache cache;
  private final @Nullable HostTensor constant;
  private final @Nullable Object key;
  private volatile @Nullable Weights packed;

  BoundContraction(Contraction contraction, @Nullable HostTensor constant, ConstantCache cache) {
    this.contraction = contraction;
    this.constant = constant;
    this.cache = cache;
    key = constant == null ? null : contraction.packingKey();
  }

  /** Tells whether tensors of this dtype are contracted in float32. */
  static boolean takes(DType dtype) {
    return dtype.isFloating() && dtype != DType.FLOAT64;
  }

  /** Returns a tensor's values in a dtype: itself, or a copy. */
  static HostTensor widen(KernelCall call, HostTensor tensor, DType dtype) {
    HostTensor wide = room(call, tensor, dtype);
    store(call, tensor, wide);
    return wide;
  }

  /** Returns where to compute a result in a dtype, to {@link #store} it from there. */
  static HostTensor room(KernelCall call, HostTensor result, DType dtype) {
    return result.dtype() == dtype ? result : call.scratch(dtype, result.shape());
  }

  /** Copies a tensor to one of another dtype; with equal dtypes they are the same tensor. */
  static void store(KernelCall call, HostTensor from, HostTensor to) {
    if (from.dtype() != to.dtype()) {
      Conversion.run(call.workers(), from, to);
    }
  }

  void run(
      KernelCall call, HostTensor input, HostTensor weights, HostTensor output, Epilogue epilogue) {
    HostTensor sums = room(call, output, DType.FLOAT32);
    contraction.run(
        call.workers(), floats(call, input), weights(call, weights), sums.floats(), epilogue);
    store(call, sums, output);
  }

  Weights weights(KernelCall call, HostTensor given) {
    if (constant == null || key == null) {
      return Weights.of(floats(call, given));
    }
    Weights known = packed;
    if (known == null) {
      known = pack(call.workers(), constant, key);
      packed = known;
    }
    return known;
  }

  private static float[] floats(KernelCall call, HostTensor tensor) {
    return widen(call, tensor, DType.FLOAT32).floats();
  }

  private Weights pack(Workers workers, HostTensor weights, Object form) {
    Supplier<float[]> packing = () -> contraction.pack(workers, weights.toFloats()).values();
    PanelLayout layout = contraction.panelLayout();
    return layout == null
        ? Weights.packed(cache.derived(weights, form, float[].class, packing), weights.toFloats())
        : cache.derived(
            weights, form, Weights.class, () -> compact(weights, layout, packing.get()));
  }

  /** Narrows packed weights if it may. Unless that loses something, they become the only copy. */
  private Weights compact(HostTensor original, PanelLayout layout, float[] wide) {
    NarrowWeights exact = NarrowWeights.exactly(layout, wide);
    if (exact == null && cache.weightType() != DType.FLOAT32) {
      NarrowWeights rounded = NarrowWeights.rounded(layout, wide, cache.weightType());
      if (rounded != null) {
        return Weights.narrow(rounded);
      }
    }
    Weights only = exact == null ? Weights.packed(wide) : Weights.narrow(exact);
    if (layout.holdsEachOnce(original.size())) {
      DType dtype = original.dtype();
      Shape shape = original.shape();
      original.dropArrayFor(() ->
          HostTensor.wrap(DType.FLOAT32, shape, layout.unpack(only.widened())).cast(dtype).array());
    }
    return only;
  }
}
