package dev.millrace.kernel.data;

import dev.millrace.kernel.Kernels;

/** The ops that make datasets and read them. */
public final class DataFamily {
  private DataFamily() {}

  public static void register(Kernels kernels) {
    DatasetOps.add(kernels, RangeDataset::new, "RangeDataset");
    DatasetOps.add(kernels, ListDataset::of, "ListDataset");
    WholeDatasetOps.register(kernels);
  }
}
