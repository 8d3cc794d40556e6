package dev.millrace.runtime;

import dev.millrace.graph.DeviceName;
import dev.millrace.host.ResourceStore;

/** A CPU device. All of them share the heap and the threads; each has its own resources. */
public record CpuDevice(DeviceName name, ResourceStore resources) {
  static CpuDevice local(int index) {
    return of("localhost", 0, index);
  }

  /** Returns a new device of a task, with no resources yet. */
  public static CpuDevice of(String job, int task, int index) {
    var name = new DeviceName(job, 0, task, "CPU", index);
    return new CpuDevice(name, new ResourceStore(name.toString(), job));
  }
}
