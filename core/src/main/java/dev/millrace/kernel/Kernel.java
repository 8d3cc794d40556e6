package dev.millrace.kernel;

/** Computes one node. Any number of threads may run one kernel at a time. */
@FunctionalInterface
public interface Kernel {
  /** Sets every output. The op's shape rule has accepted the inputs. */
  void run(KernelCall call);
}
