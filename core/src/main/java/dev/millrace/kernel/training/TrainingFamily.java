package dev.millrace.kernel.training;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class TrainingFamily {
  private TrainingFamily() {}

  public static void register(Kernels kernels) {}
}
