package dev.millrace.runtime;

import dev.millrace.kernel.Operands;

/** An accelerator's kernel for one node. Any thread may run it. */
public interface AttachedKernel {
  /** Queues the work, and sets the outputs. */
  void run(Operands call);

  /** Tells whether it is worth running only if one of its inputs is on the accelerator. */
  boolean followsInputs();

  /** Tells whether any run has read on the host an input that varies, or set an output there. */
  boolean hasUsedHost();

  /** Tells whether any run has had the host check this input. */
  boolean hasChecked(int input);

  /** Returns how much memory the latest run took, for outputs and as working space. */
  long bytesAllocated();
}
