package dev.millrace.cluster;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cluster.client.ServerDefs;
import dev.millrace.cluster.rpc.Address;
import dev.millrace.graph.DeviceName;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The {@code host:port} of each task of each job. Task numbers may have gaps. It never changes. */
public final class ClusterDefinition {
  private static final Comparator<DeviceName> ORDER =
      Comparator.comparing((DeviceName name) -> Objects.requireNonNull(name.job()))
          .thenComparing(name -> Objects.requireNonNull(name.task()));

  private final Map<DeviceName, Address> tasks = new TreeMap<>(ORDER);

  ClusterDefinition(Map<DeviceName, Address> tasks) {
    this.tasks.putAll(tasks);
  }

  /** Returns the cluster of these jobs, whose tasks are numbered from zero. */
  public static ClusterDefinition of(Map<String, List<String>> jobs) {
    Map<DeviceName, Address> tasks = new HashMap<>();
    jobs.forEach((job, addresses) -> {
      for (int i = 0; i < addresses.size(); i++) {
        tasks.put(ServerDefs.task(job, i), Address.parse(addresses.get(i)));
      }
    });
    return new ClusterDefinition(tasks);
  }

  /** Returns this cluster with a task added, or moved to another address. */
  public ClusterDefinition with(String job, int task, String address) {
    var changed = new ClusterDefinition(tasks);
    changed.tasks.put(ServerDefs.task(job, task), Address.parse(address));
    return changed;
  }

  /** Returns this cluster without a task. The others keep their numbers. */
  public ClusterDefinition without(String job, int task) {
    var changed = new ClusterDefinition(tasks);
    require(
        changed.tasks.remove(ServerDefs.task(job, task)) != null,
        "There is no task %d of job '%s' in %s.",
        task,
        job,
        this);
    return changed;
  }

  Map<DeviceName, Address> tasks() {
    return Collections.unmodifiableMap(tasks);
  }

  /** Compares the tasks and their addresses. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ClusterDefinition that && tasks.equals(that.tasks);
  }

  @Override
  public int hashCode() {
    return tasks.hashCode();
  }

  /** Lists the tasks and their addresses. */
  @Override
  public String toString() {
    return tasks.toString();
  }
}
