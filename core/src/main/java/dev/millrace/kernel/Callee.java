package dev.millrace.kernel;

import dev.millrace.host.HostTensor;
import dev.millrace.types.Cancellation;
import dev.millrace.types.DType;
import java.util.List;
import java.util.function.Predicate;

/** A function, as a kernel calls it. */
public interface Callee {
  List<DType> argumentTypes();

  List<DType> resultTypes();

  /** Runs the function once, and sets the caller's outputs to its results. */
  void callInto(KernelCall caller, HostTensor[] arguments);

  /** Runs the function once, and returns results that the caller may keep. */
  HostTensor[] call(KernelCall caller, HostTensor[] arguments);

  /** Runs the function once, apart from any kernel's run, as a dataset does. */
  HostTensor[] run(HostTensor[] arguments, Cancellation cancellation);

  /**
   * Starting from {@code initial}, replaces the values by this function's results for as long as
   * {@code condition} of them holds, and sets the caller's outputs to the last ones.
   */
  void loopInto(
      KernelCall caller, HostTensor[] initial, Callee condition, Predicate<HostTensor> holds);

  /** Tells whether the function returns this argument unchanged, at the same position. */
  boolean passesThrough(int index);
}
