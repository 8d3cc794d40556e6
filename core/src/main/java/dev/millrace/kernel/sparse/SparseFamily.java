package dev.millrace.kernel.sparse;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class SparseFamily {
  private SparseFamily() {}

  public static void register(Kernels kernels) {}
}
