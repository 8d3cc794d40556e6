package dev.millrace.kernel.control;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ControlFamily {
  private ControlFamily() {}

  public static void register(Kernels kernels) {
    Sources.register(kernels);
    Identities.register(kernels);
    Calls.register(kernels);
    Branching.register(kernels);
    kernels.add("Assert", shapes -> shapes.input(0, 0), Assert::prepare).borrowsInputs();
  }
}
