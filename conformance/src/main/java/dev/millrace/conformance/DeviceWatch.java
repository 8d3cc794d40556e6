package dev.millrace.conformance;

import dev.millrace.runtime.StepListener;
import dev.millrace.types.DType;
import dev.millrace.types.StatusCode;

/** Sees where the op under test runs, so that the CPU cannot pass a case for an accelerator. */
final class DeviceWatch implements StepListener {
  private final String op;
  private volatile boolean ranOnDevice;
  private volatile boolean ranOnCpu;
  private volatile boolean ranFloatsOnCpu;

  DeviceWatch(String op) {
    this.op = op;
  }

  @Override
  public void onStep(Event step) {
    if (!step.op().equals(op)) {
      return;
    }
    if (!step.device().contains("/device:CPU:")) {
      ranOnDevice = true;
      return;
    }
    ranOnCpu = true;
    if (step.attrs().asMap().containsValue(DType.FLOAT32)) {
      ranFloatsOnCpu = true;
    }
  }

  /** The same op may also do a gradient's shape arithmetic, which belongs on the CPU. */
  void check() {
    if (ranFloatsOnCpu || (ranOnCpu && !ranOnDevice)) {
      throw StatusCode.UNIMPLEMENTED.error("The device has no kernel for this use of %s.", op);
    }
  }
}
