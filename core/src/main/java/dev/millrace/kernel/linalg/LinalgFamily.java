package dev.millrace.kernel.linalg;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class LinalgFamily {
  private LinalgFamily() {}

  public static void register(Kernels kernels) {
    SolverKernels.register(kernels);
    FactorizationKernels.register(kernels);
    BandKernels.register(kernels);
  }
}
