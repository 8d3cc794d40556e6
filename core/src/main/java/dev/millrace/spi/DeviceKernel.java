package dev.millrace.spi;

/** Computes one {@link DeviceOp} on an {@link Accelerator}. */
@FunctionalInterface
public interface DeviceKernel {
  /**
   * Queues the work on the call's stream, and sets every output that is needed. The inputs' shapes
   * have been checked as they are for the CPU. A kernel must not write to an input.
   */
  void run(DeviceCall call);

  /** Frees what the kernel holds, some time after its last run has finished. */
  default void close() {}
}
