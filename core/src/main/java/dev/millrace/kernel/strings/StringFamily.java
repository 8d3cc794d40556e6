package dev.millrace.kernel.strings;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class StringFamily {
  private StringFamily() {}

  public static void register(Kernels kernels) {}
}
