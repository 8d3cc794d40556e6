package dev.millrace.cluster.worker;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.partition.DeviceSet;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.graph.DeviceName;
import dev.millrace.proto.cluster.DeviceAttributes;
import dev.millrace.proto.cluster.JobDef;
import dev.millrace.proto.cluster.ServerDef;
import dev.millrace.types.StatusCode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster as one context knows it at one time, with its connections to the other tasks. */
public final class ClusterView {
  private final Task task;
  private final Map<DeviceName, Address> addresses = new HashMap<>();
  private final DeviceSet devices;
  private final String leader;
  private final Map<DeviceName, Peer> peers = new HashMap<>();
  private boolean isClosed;
  private @Nullable ClusterView successor;

  ClusterView(Task task, ServerDef definition, List<DeviceAttributes> attributes) {
    this.task = task;
    for (JobDef job : definition.getCluster().getJobList()) {
      job.getTasksMap()
          .forEach((index, address) ->
              addresses.put(
                  new DeviceName(job.getName(), 0, index, null, null), Address.parse(address)));
    }
    Map<String, Long> incarnations = new HashMap<>();
    for (DeviceAttributes device :
        Stream.concat(attributes.stream(), task.attributes().stream()).toList()) {
      require(
          DeviceName.parse(device.getName()).isFull(),
          "'%s' is not the full name of a device.",
          device.getName());
      incarnations.put(device.getName(), device.getIncarnation());
    }
    this.devices = new DeviceSet(incarnations);
    this.leader = definition.getDefaultSessionConfig().getExperimental().getCollectiveGroupLeader();
  }

  public DeviceSet devices() {
    return devices;
  }

  /** Returns the connection to the task of a device, or to a task. */
  public synchronized Peer peer(String device) {
    DeviceName name = taskOf(device);
    Address address = addresses.get(name);
    if (address == null) {
      throw invalid(
          "The task of '%s' is not in the cluster, whose tasks are %s.",
          device, addresses.keySet());
    }
    if (successor != null && agreesOn(name, successor)) {
      return successor.peer(device);
    }
    if (isClosed) {
      throw StatusCode.ABORTED.error(
          "The cluster was changed or left while %s was being called.", name);
    }
    return peers.computeIfAbsent(name, _ -> new Peer(name.toString(), address, task.transport()));
  }

  /** Returns the connection to the leader of collective groups, or null if this task leads them. */
  @Nullable Peer leader() {
    return leader.isEmpty() || taskOf(leader).equals(task.name()) ? null : peer(leader);
  }

  private static DeviceName taskOf(String device) {
    return DeviceName.parse(device).taskName().orElse(new DeviceName(null, 0, 0, null, null));
  }

  /** Tells whether a task is the same process at the same address in both views. */
  boolean agreesOn(DeviceName name, ClusterView other) {
    return Objects.equals(addresses.get(name), other.addresses.get(name))
        && devices.incarnations().entrySet().stream()
            .filter(device -> taskOf(device.getKey()).equals(name))
            .allMatch(device ->
                device.getValue().equals(other.devices.incarnations().get(device.getKey())));
  }

  /** Passes on the connections to the tasks that stay, so that calls to them never notice. */
  synchronized void handOver(ClusterView next) {
    successor = next;
    for (DeviceName name : List.copyOf(peers.keySet())) {
      if (agreesOn(name, next)) {
        next.adopt(name, Objects.requireNonNull(peers.remove(name)));
      }
    }
    close();
  }

  private synchronized void adopt(DeviceName name, Peer peer) {
    peers.put(name, peer);
  }

  synchronized void close() {
    isClosed = true;
    peers.values().forEach(Peer::close);
  }
}
