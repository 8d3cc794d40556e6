package dev.millrace.kernel.random;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class RandomFamily {
  private RandomFamily() {}

  public static void register(Kernels kernels) {
    FillKernels.register(kernels);
    ParameterizedKernels.register(kernels);
    Multinomial.register(kernels);
    Shuffle.register(kernels);
    StateKernels.register(kernels);
  }
}
