package dev.millrace.accelerator.lowering;

import dev.millrace.spi.CapturingStream;
import dev.millrace.spi.DeviceCall;
import java.util.List;

/** The stream of a device that compiles this package's kernels. */
public interface KernelStream extends CapturingStream {
  /** A kernel that is ready for this stream. */
  interface Compiled {
    /** Returns its {@code SIDE}: a work-group has the square of that many items. */
    int side();

    /** Queues at least one group. An argument is a {@code DeviceMemory}, or its words as ints. */
    void run(long groups, List<Object> arguments);
  }

  static KernelStream of(DeviceCall call) {
    return (KernelStream) call.stream();
  }

  /** Returns a kernel, which is compiled the first time. */
  Compiled kernel(Source source, String name);

  /** Returns the number of processors, each of which runs several work-groups at once. */
  int computeUnits();

  /** Returns how many work-groups it takes to keep the device busy. */
  default int busyGroups() {
    return 6 * computeUnits();
  }

  /** Offers a product to the vendor's library, and tells whether that has queued it. */
  default boolean multiply(DeviceCall call, Matrices product) {
    return false;
  }

  /**
   * Offers a convolution, or its filter's gradient, to the vendor's library, and tells whether that
   * has queued it.
   *
   * @param rival queues the same with our own kernels, for a device that times the two
   */
  default boolean convolve(DeviceCall call, Convolution convolution, Runnable rival) {
    return false;
  }
}
