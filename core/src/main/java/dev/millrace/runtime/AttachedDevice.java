package dev.millrace.runtime;

import dev.millrace.graph.DeviceName;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelSetup;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An accelerator, as an engine sees it: another source of kernels for the same steps. Their outputs
 * are {@linkplain HostTensor#resident resident} on it. Any number of engines may share one.
 */
public interface AttachedDevice {
  DeviceName name();

  long memoryLimit();

  /** Limits its memory to a part of what it has, if that is known. */
  void limitMemoryTo(double fraction);

  /** Returns the ops that it may have kernels for. */
  Set<String> ops();

  /** Returns its kernel for a node, or null if it has none. */
  @Nullable AttachedKernel prepare(KernelSetup setup, boolean isEager);

  /** Tells whether a value is in its memory, or throws why computing it there failed. */
  boolean holds(HostTensor value);

  /** Waits for all the work that has been queued. */
  void synchronize();

  /** Returns a value in its memory, unless the dtype has no form there. */
  HostTensor copyIn(HostTensor value);
}
