package dev.millrace.runtime;

import dev.millrace.graph.DeviceName;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelSetup;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An accelerator, as an engine sees it: another source of kernels for the same steps. Their outputs
 * are {@linkplain HostTensor#resident resident} on it. Any number of engines may share one.
 */
public interface AttachedDevice {
  /** The captured work of some steps, which holds memory while it is reachable and not dropped. */
  interface Recording {
    /**
     * Queues the work for inputs of the captured shapes. Returns null if it is dropped, or if the
     * steps might fail: they have to run themselves to say which of them did.
     */
    HostTensor @Nullable [] replay(HostTensor[] inputs);

    /** Tells whether the device has given it up, for lack of memory or after a failure. */
    boolean isDropped();
  }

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

  /** Tells whether {@link #capture} can succeed. */
  boolean captures();

  /**
   * Captures the work that steps queue, none of which runs now, or returns null if that fails.
   *
   * @param steps is given tensors like the inputs, without values, and returns the outputs
   */
  @Nullable Recording capture(HostTensor[] inputs, UnaryOperator<HostTensor[]> steps);

  /** Waits for all the work that has been queued. */
  void synchronize();

  /** Returns a value in its memory, unless the dtype has no form there. */
  HostTensor copyIn(HostTensor value);
}
