package dev.millrace.kernel.lookup;

import dev.millrace.host.HostTensor;
import dev.millrace.host.ResourceHandle;
import dev.millrace.kernel.Kernels;

/** Registers the ops of this package. */
public final class LookupFamily {
  private LookupFamily() {}

  public static void register(Kernels kernels) {
    TableCreation.register(kernels);
    TableKernels.register(kernels);
    TextFileInitializer.register(kernels);
  }

  /** Fills a table that cannot change afterwards, as InitializeTable does. */
  public static void initialize(ResourceHandle table, HostTensor keys, HostTensor values) {
    table.get(ImmutableTable.class).restore(keys, values);
  }
}
