package dev.millrace.nn.training;

import dev.millrace.Variable;
import dev.millrace.bridge.VariableWatch;
import dev.millrace.eager.OpScope;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The variables that a user's function uses, found by watching its first call and its traces. */
public final class Captures {
  private List<Variable> captured = List.of();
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
    capture(watch.variables(), isTracing);
    return result;
  }

  /** An eager call takes one branch of a conditional and a trace all, so its order counts more. */
  private synchronized void capture(List<Variable> used, boolean isTracing) {
    Stream<Variable> all =
        isTracing && !wasTraced
            ? Stream.concat(used.stream(), captured.stream())
            : Stream.concat(captured.stream(), used.stream());
    captured = all.distinct().toList();
    wasTraced |= isTracing;
    wasCalled = true;
  }

  /** Returns these children, and the variables under {@code captured} if there are any. */
  public synchronized Map<String, ?> addedTo(Map<String, ?> children) {
    if (captured.isEmpty()) {
      return children;
    }
    Map<String, Integer> counts = new HashMap<>();
    Map<String, Variable> named = new LinkedHashMap<>();
    for (Variable variable : captured) {
      int earlier = counts.merge(variable.name(), 1, Integer::sum) - 1;
      named.put(variable.name() + "_" + earlier, variable);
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
