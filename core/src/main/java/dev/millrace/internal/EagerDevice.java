package dev.millrace.internal;

import dev.millrace.runtime.CpuDevice;
import java.util.Random;

/** A local device of a context. There is one object for each. */
public final class EagerDevice {
  /** Where a tensor that was made from Java values is said to be. */
  static final String HOST = "/job:localhost/replica:0/task:0/device:CPU:0";

  private final EagerContext context;
  private final CpuDevice cpu;
  private final long incarnation = new Random().nextLong(1, Long.MAX_VALUE);

  EagerDevice(EagerContext context, CpuDevice cpu) {
    this.context = context;
    this.cpu = cpu;
  }

  public EagerContext context() {
    return context;
  }

  public String name() {
    return cpu.resources().device();
  }

  /** Returns a number that differs each time that a device of this name is created. */
  public long incarnation() {
    return incarnation;
  }
}
