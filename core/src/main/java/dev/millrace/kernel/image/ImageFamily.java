package dev.millrace.kernel.image;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ImageFamily {
  private ImageFamily() {}

  public static void register(Kernels kernels) {}
}
