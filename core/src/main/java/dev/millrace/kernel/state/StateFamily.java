package dev.millrace.kernel.state;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class StateFamily {
  private StateFamily() {}

  public static void register(Kernels kernels) {
    VariableHandles.register(kernels);
    VariableReads.register(kernels);
    VariableUpdates.register(kernels);
  }
}
