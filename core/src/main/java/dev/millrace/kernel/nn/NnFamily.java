package dev.millrace.kernel.nn;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class NnFamily {
  private NnFamily() {}

  public static void register(Kernels kernels) {}
}
