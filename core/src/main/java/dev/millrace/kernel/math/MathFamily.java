package dev.millrace.kernel.math;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class MathFamily {
  private MathFamily() {}

  public static void register(Kernels kernels) {
    UnaryKernel.register(kernels);
    BinaryKernel.register(kernels);
    Comparison.register(kernels);
    Predicates.register(kernels);
    Select.register(kernels);
    Cast.register(kernels);
    AddN.register(kernels);
    BiasAdd.register(kernels);
    Sequences.register(kernels);
    Binning.register(kernels);
    ComplexParts.register(kernels);
    Ternary.register(kernels);
    Cross.register(kernels);
    FakeQuant.register(kernels);
    QuantizeAndDequantize.register(kernels);
    FusedElementwise.register(kernels);
  }
}
