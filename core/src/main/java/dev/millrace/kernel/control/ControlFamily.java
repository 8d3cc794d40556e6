package dev.millrace.kernel.control;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ControlFamily {
  private ControlFamily() {}

  public static void register(Kernels kernels) {}
}
