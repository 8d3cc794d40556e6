package dev.millrace.kernel.queue;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class QueueFamily {
  private QueueFamily() {}

  public static void register(Kernels kernels) {}
}
