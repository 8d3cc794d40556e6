package dev.millrace.kernel.list;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ListFamily {
  private ListFamily() {}

  public static void register(Kernels kernels) {
    ListCreation.register(kernels);
    ListReads.register(kernels);
    ListUpdates.register(kernels);
    OptionalOps.register(kernels);
    TensorArrayOps.register(kernels);
    TensorStack.register(kernels);
  }
}
