package dev.millrace.device;

import dev.millrace.kernel.Operands;
import dev.millrace.runtime.AttachedKernel;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.types.DType;
import java.lang.ref.Reference;
import java.util.List;

/** A device's kernel as a step runs it. The kernel is closed once this object is collected. */
final class ManagedKernel implements AttachedKernel {
  private final ManagedDevice device;
  private final DeviceKernel kernel;
  private final List<DType> outputTypes;
  private final boolean[] recurs;
  private final boolean followsInputs;

  /** {@code recurs} tells which inputs are likely to come again, and so should stay uploaded. */
  ManagedKernel(
      ManagedDevice device, DeviceKernel kernel, List<DType> outputTypes, boolean[] recurs) {
    this.device = device;
    this.kernel = kernel;
    this.outputTypes = outputTypes;
    this.recurs = recurs;
    this.followsInputs = kernel.followsInputs();
  }

  @Override
  public void run(Operands call) {
    for (int i = 0; i < call.inputCount(); i++) {
      device.fetchIfElsewhere(call.input(i));
    }
    try {
      device.launch(kernel, new ManagedCall(device, call, outputTypes, recurs));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public boolean followsInputs() {
    return followsInputs;
  }
}
