package dev.millrace.kernel.array;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ArrayFamily {
  private ArrayFamily() {}

  public static void register(Kernels kernels) {}
}
