package dev.millrace.cluster.partition;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.DeviceName;
import dev.millrace.types.MillraceException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The devices of a cluster by full name, each with its incarnation. */
public record DeviceSet(Map<String, Long> incarnations) {
  public DeviceSet {
    incarnations = Collections.unmodifiableMap(new TreeMap<>(incarnations));
  }

  public long incarnation(String device) {
    Long incarnation = incarnations.get(device);
    if (incarnation == null) {
      throw unknown(device);
    }
    return incarnation;
  }

  /**
   * Returns the device that meets a request and is otherwise most like {@code home}. A task without
   * a device of the requested type and index offers its CPU.
   */
  public String resolve(String request, String home) {
    if (request.isEmpty() || incarnations.containsKey(request)) {
      return request.isEmpty() ? home : request;
    }
    DeviceName wanted = DeviceName.parse(request);
    DeviceName near = DeviceName.parse(home);
    DeviceName cpu = wanted.taskName().orElse(DeviceName.parse("CPU:0"));
    for (DeviceName pattern :
        List.of(
            wanted.orElse(near), wanted.orElse(near.taskName()), wanted, cpu.orElse(near), cpu)) {
      for (String device : incarnations.keySet()) {
        if (pattern.matches(DeviceName.parse(device))) {
          return device;
        }
      }
    }
    throw unknown(request);
  }

  private MillraceException unknown(String request) {
    return invalid(
        "No device of the cluster matches '%s'. The devices are %s.",
        request, incarnations.keySet());
  }
}
