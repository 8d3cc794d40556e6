package dev.millrace.runtime;

import dev.millrace.kernel.Operands;

/** An accelerator's kernel for one node. Any thread may run it. */
public interface AttachedKernel {
  /** Queues the work, and sets the outputs. */
  void run(Operands call);

  /** Tells whether it is worth running only if one of its inputs is on the accelerator. */
  boolean followsInputs();
}
