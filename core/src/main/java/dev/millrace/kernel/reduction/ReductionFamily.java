package dev.millrace.kernel.reduction;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ReductionFamily {
  private ReductionFamily() {}

  public static void register(Kernels kernels) {
    ReductionKernels.register(kernels);
    ArgExtreme.register(kernels);
    Scans.register(kernels);
    SegmentKernels.register(kernels);
    SparseSegmentKernels.register(kernels);
  }
}
