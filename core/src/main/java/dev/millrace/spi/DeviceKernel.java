package dev.millrace.spi;

/** Computes one {@link DeviceOp} on an {@link Accelerator}. */
@FunctionalInterface
public interface DeviceKernel {
  /**
   * Queues the work on the call's stream, and sets every output that is needed. The inputs' shapes
   * have been checked as they are for the CPU. A kernel must not write to an input.
   */
  void run(DeviceCall call);

  /**
   * Tells whether the op is worth running here only on data that is here already, as is work on
   * integers that may just as well steer shapes and loops. It then stays on the CPU unless the
   * device computes one of its inputs.
   */
  default boolean followsInputs() {
    return false;
  }

  /** Frees what the kernel holds, some time after its last run has finished. */
  default void close() {}
}
