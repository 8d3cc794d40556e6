package dev.millrace.device;

import dev.millrace.kernel.Operands;
import dev.millrace.runtime.AttachedKernel;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.types.DType;
import java.lang.ref.Reference;
import java.util.BitSet;
import java.util.List;

/** A device's kernel as a step runs it. The kernel is closed once this object is collected. */
final class ManagedKernel implements AttachedKernel {
  final ManagedDevice device;
  final List<DType> outputTypes;

  private final DeviceKernel kernel;
  private final boolean[] recurs;
  private final boolean followsInputs;

  /** It is replaced, and never changed. */
  private volatile BitSet checked = new BitSet();

  private volatile boolean hasUsedHost;
  private volatile long bytesAllocated;

  /** {@code recurs} tells which inputs are likely to come again: in a plan, the constants. */
  ManagedKernel(
      ManagedDevice device, DeviceKernel kernel, List<DType> outputTypes, boolean[] recurs) {
    this.device = device;
    this.kernel = kernel;
    this.outputTypes = outputTypes;
    this.recurs = recurs;
    this.followsInputs = kernel.followsInputs();
  }

  @Override
  public void run(Operands operands) {
    for (int i = 0; i < operands.inputCount(); i++) {
      device.fetchIfElsewhere(operands.input(i));
    }
    var call = new ManagedCall(this, operands);
    try {
      device.launch(kernel, call);
      bytesAllocated = call.bytesAllocated();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  boolean recurs(int input) {
    return recurs[input];
  }

  void noteUseOfHost() {
    hasUsedHost = true;
  }

  void noteCheck(int input) {
    if (!hasChecked(input)) {
      var more = (BitSet) checked.clone();
      more.set(input);
      checked = more;
    }
  }

  @Override
  public boolean followsInputs() {
    return followsInputs;
  }

  @Override
  public boolean hasUsedHost() {
    return hasUsedHost;
  }

  @Override
  public boolean hasChecked(int input) {
    return checked.get(input);
  }

  @Override
  public long bytesAllocated() {
    return bytesAllocated;
  }
}
