package dev.millrace.accelerator.lowering;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import java.util.ArrayList;
import java.util.List;

/** A kernel with its arguments. */
public final class Launch {
  private final KernelStream.Compiled kernel;
  private final List<Object> arguments = new ArrayList<>();

  private Launch(KernelStream.Compiled kernel) {
    this.kernel = kernel;
  }

  /** Starts to describe a run of a kernel on the call's stream. */
  public static Launch of(DeviceCall call, Source source, String kernel) {
    return new Launch(KernelStream.of(call).kernel(source, kernel));
  }

  /** Returns the {@code SIDE} that the kernel was compiled with. */
  int side() {
    return kernel.side();
  }

  int groupSize() {
    return side() * side();
  }

  /**
   * Adds arguments: tensors, floats, ints, booleans as ints, and arrays of ints as structs. A list
   * stands for its elements.
   */
  @CanIgnoreReturnValue
  public Launch with(Object... values) {
    for (Object value : values) {
      switch (value) {
        case List<?> several -> with(several.toArray());
        case DeviceTensor tensor -> arguments.add(tensor.memory());
        case Integer number -> arguments.add(new int[] {number});
        case Boolean flag -> arguments.add(new int[] {flag ? 1 : 0});
        case Float number -> arguments.add(new int[] {Float.floatToRawIntBits(number)});
        default -> arguments.add((int[]) value);
      }
    }
    return this;
  }

  /** Queues the kernel with at least this many items. */
  public void runItems(long items) {
    runGroups(Math.ceilDiv(items, groupSize()));
  }

  void runGroups(long groups) {
    if (groups > 0) {
      kernel.run(groups, arguments);
    }
  }
}
