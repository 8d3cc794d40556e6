package dev.millrace.nn.training;

import dev.millrace.Tensor;
import dev.millrace.bridge.LocalState;
import dev.millrace.bridge.VariableWatch;
import dev.millrace.eager.OpScope;
import dev.millrace.kernel.lookup.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The variables and mutable tables that a user's function uses, found by watching its first call
 * and its traces.
 */
public final class Captures {
  private record Part(String name, Object state) {}

  /** One handle for each table, since a loaded model may pass a new one to each call. */
  private final Map<TableState, Tensor> handles = new ConcurrentHashMap<>();

  private List<Part> captured = List.of();
  private boolean wasTraced;
  private volatile boolean wasCalled;

  public boolean wasCalled() {
    return wasCalled;
  }

  public <T> T watch(Supplier<T> function) {
    OpScope scope = OpScope.current();
    boolean isTracing = scope.graph() != null;
    if (wasCalled && !isTracing) {
      return function.get();
    }
    var watch = new VariableWatch();
    T result = scope.withRecorder(watch).call(function);
    List<Part> used = new ArrayList<>();
    watch.variables().forEach(variable -> used.add(new Part(variable.name(), variable)));
    for (Tensor handle : watch.otherResources()) {
      TableState table = scope.eager().call(() -> LocalState.table(handle));
      if (table != null) {
        used.add(new Part("table", handles.computeIfAbsent(table, _ -> handle)));
      }
    }
    capture(used, isTracing);
    return result;
  }

  /** An eager call takes one branch of a conditional and a trace all, so its order counts more. */
  private synchronized void capture(List<Part> used, boolean isTracing) {
    Stream<Part> all =
        isTracing && !wasTraced
            ? Stream.concat(used.stream(), captured.stream())
            : Stream.concat(captured.stream(), used.stream());
    captured = all.distinct().toList();
    wasTraced |= isTracing;
    wasCalled = true;
  }

  /** Returns these children, and what was found under {@code captured} if there is anything. */
  public synchronized Map<String, ?> addedTo(Map<String, ?> children) {
    if (captured.isEmpty()) {
      return children;
    }
    Map<String, Integer> counts = new HashMap<>();
    Map<String, Object> named = new LinkedHashMap<>();
    for (Part part : captured) {
      int earlier = counts.merge(part.name, 1, Integer::sum) - 1;
      named.put(part.name + "_" + earlier, part.state);
    }
    Map<String, Object> all = new HashMap<>(children);
    String name = "captured";
    for (int i = 1; all.containsKey(name); i++) {
      name = "captured_" + i;
    }
    all.put(name, new OptionalChildren(named));
    return all;
  }
}
