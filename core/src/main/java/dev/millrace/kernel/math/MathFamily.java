package dev.millrace.kernel.math;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class MathFamily {
  private MathFamily() {}

  public static void register(Kernels kernels) {}
}
