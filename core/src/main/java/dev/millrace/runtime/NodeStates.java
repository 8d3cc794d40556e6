package dev.millrace.runtime;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** What kernels remember between runs, by node name, for all the plans made from one graph. */
public final class NodeStates {
  private record Key(String node, Object kind) {}

  private final Map<Key, Object> states = new ConcurrentHashMap<>();

  <T> T of(String node, Class<T> kind, Supplier<T> creator) {
    return kind.cast(states.computeIfAbsent(new Key(node, kind), _ -> creator.get()));
  }

  /** Returns the states of a function's nodes, as one node calls it. */
  NodeStates inside(String caller, String function) {
    return (NodeStates) states.computeIfAbsent(new Key(caller, function), _ -> new NodeStates());
  }
}
