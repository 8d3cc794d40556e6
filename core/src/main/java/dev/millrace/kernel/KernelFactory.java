package dev.millrace.kernel;

/** Prepares a kernel for one node: reads its attributes, picks a loop, packs constant weights. */
@FunctionalInterface
public interface KernelFactory {
  Kernel prepare(KernelSetup setup);
}
