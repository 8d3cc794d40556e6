package dev.millrace.kernel.array;

import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class ArrayFamily {
  private ArrayFamily() {}

  public static void register(Kernels kernels) {
    Concat.register(kernels);
    Fill.register(kernels);
    Gather.register(kernels);
    GatherNd.register(kernels);
    Pad.register(kernels);
    Reshape.register(kernels);
    Scatter.register(kernels);
    ShapeQueries.register(kernels);
    Slice.register(kernels);
    Split.register(kernels);
    StridedSlice.register(kernels);
    Transpose.register(kernels);
  }
}
