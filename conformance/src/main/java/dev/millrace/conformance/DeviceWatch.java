package dev.millrace.conformance;

import dev.millrace.runtime.StepListener;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;

/** Sees where the op under test runs, so that the CPU cannot pass a case for an accelerator. */
final class DeviceWatch implements StepListener {
  private final String op;
  private final boolean isGradient;
  private volatile boolean ranOnCpu;

  DeviceWatch(String op, boolean isGradient) {
    this.op = op;
    this.isGradient = isGradient;
  }

  @Override
  public void onStep(Event step) {
    if (step.op().equals(op) && step.device().contains("/device:CPU:") && !isOnShapes(step)) {
      ranOnCpu = true;
    }
  }

  /** A gradient may use the same op for its shape arithmetic, which belongs on the CPU. */
  private boolean isOnShapes(Event step) {
    return isGradient
        && step.attrs().asMap().values().stream()
            .noneMatch(value -> value instanceof DType type && !type.isInteger());
  }

  void check() {
    if (ranOnCpu) {
      throw StatusCode.UNIMPLEMENTED.error("The device has no kernel for this use of %s.", op);
    }
  }
}
