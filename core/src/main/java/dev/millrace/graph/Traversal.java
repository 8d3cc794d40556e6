package dev.millrace.graph;

import static dev.millrace.host.Arguments.invalid;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Function;

/** Walks over nodes without recursion, so that a chain of any length fits the stack. */
public final class Traversal {
  private static final Comparator<Node> AS_WRITTEN = Comparator.comparingInt(Node::order);

  private Traversal() {}

  /** Returns the roots and all that they depend on, not looking behind the {@code cut} tensors. */
  public static Set<Node> ancestors(Collection<Node> roots, Set<Output> cut) {
    Set<Node> seen = new LinkedHashSet<>(roots);
    Deque<Node> pending = new ArrayDeque<>(seen);
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      for (Output input : node.inputs()) {
        if (!cut.contains(input) && seen.add(input.node())) {
          pending.push(input.node());
        }
      }
      for (Node control : node.controls()) {
        if (seen.add(control)) {
          pending.push(control);
        }
      }
    }
    return seen;
  }

  /**
   * Orders nodes so that each follows its predecessors among them, and otherwise as they were
   * written. The edges that close a loop are ignored, and any other cycle is INVALID_ARGUMENT.
   */
  public static List<Node> sorted(Collection<Node> nodes) {
    return sorted(
        nodes,
        node -> {
          List<Node> before = node.predecessors();
          if (FlowOp.of(node) == FlowOp.MERGE) {
            before.removeIf(other -> FlowOp.of(other) == FlowOp.NEXT_ITERATION);
          }
          return before;
        },
        AS_WRITTEN);
  }

  /** Orders any items after their predecessors among them, and otherwise by {@code preference}. */
  public static <T> List<T> sorted(
      Collection<T> items, Function<T, List<T>> predecessors, Comparator<T> preference) {
    Map<T, Vertex<T>> vertices = LinkedHashMap.newLinkedHashMap(items.size());
    for (T item : items) {
      vertices.put(item, new Vertex<>(item, vertices.size()));
    }
    var ready =
        new PriorityQueue<Vertex<T>>((a, b) -> {
          int order = preference.compare(a.item, b.item);
          return order != 0 ? order : Integer.compare(a.position, b.position);
        });
    for (Vertex<T> vertex : vertices.values()) {
      for (T item : predecessors.apply(vertex.item)) {
        Vertex<T> before = vertices.get(item);
        if (before != null) {
          before.successors.add(vertex);
          vertex.waitingFor++;
        }
      }
      if (vertex.waitingFor == 0) {
        ready.add(vertex);
      }
    }
    List<T> sorted = new ArrayList<>(items.size());
    while (!ready.isEmpty()) {
      Vertex<T> vertex = ready.remove();
      sorted.add(vertex.item);
      for (Vertex<T> successor : vertex.successors) {
        if (--successor.waitingFor == 0) {
          ready.add(successor);
        }
      }
    }
    if (sorted.size() < vertices.size()) {
      throw invalid(
          "The graph has a cycle that is not a loop, at or before %s.",
          vertices.values().stream()
              .filter(v -> v.waitingFor > 0)
              .limit(3)
              .map(v -> v.item)
              .toList());
    }
    return sorted;
  }

  private static final class Vertex<T> {
    final T item;
    final int position;
    final List<Vertex<T>> successors = new ArrayList<>(2);
    int waitingFor;

    Vertex(T item, int position) {
      this.item = item;
      this.position = position;
    }
  }
}
