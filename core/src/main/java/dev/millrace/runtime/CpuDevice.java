package dev.millrace.runtime;

import dev.millrace.graph.DeviceName;
import dev.millrace.host.ResourceStore;

/** A CPU device. All of them share the heap and the threads; each has its own resources. */
public record CpuDevice(DeviceName name, ResourceStore resources) {
  static CpuDevice local(int index) {
    var name = new DeviceName("localhost", 0, 0, "CPU", index);
    return new CpuDevice(name, new ResourceStore(name.toString(), "localhost"));
  }
}
