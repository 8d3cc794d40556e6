package dev.millrace.kernel.lookup;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class LookupFamily {
  private LookupFamily() {}

  public static void register(Kernels kernels) {
    TableCreation.register(kernels);
    TableKernels.register(kernels);
    TextFileInitializer.register(kernels);
  }
}
