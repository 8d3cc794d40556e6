package dev.millrace.kernel.io;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class IoFamily {
  private IoFamily() {}

  public static void register(Kernels kernels) {
    CheckpointKernels.register(kernels);
    FileKernels.register(kernels);
    LoggingKernels.register(kernels);
  }
}
