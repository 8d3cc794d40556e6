package dev.millrace.compiler;

import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.ops.Effects;
import dev.millrace.types.DType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells what each node of a schedule has to stay behind when the schedule is reordered.
 *
 * <p>Effects keep their order, and reads keep their place among them, with one exception: the read
 * of a known variable may pass the updates of other known variables. Control edges forbid that, as
 * they were added when any two handles might still name one variable.
 */
final class Dependencies {
  private final Map<HostVariable, Node> lastUpdates = new HashMap<>();

  /** The reads of each known variable that no effect has had to follow yet. */
  private final Map<HostVariable, List<Node>> variableReads = new HashMap<>();

  private final List<Node> otherReads = new ArrayList<>();
  private @Nullable Node lastEffect;

  /** The last effect that may have changed more than known variables. */
  private @Nullable Node lastBarrier;

  /** Takes the next node of the schedule, and returns those that it must follow. */
  Set<Node> next(Node node) {
    if (!Effects.touchesState(node)) {
      return new HashSet<>(node.predecessors());
    }
    List<HostVariable> variables = knownVariables(node);
    Set<Node> before = new HashSet<>();
    if (!Effects.hasEffect(node) && !variables.isEmpty()) {
      node.inputs().forEach(input -> before.add(input.node()));
      addIfAny(before, lastBarrier);
      for (HostVariable variable : variables) {
        addIfAny(before, lastUpdates.get(variable));
        variableReads.computeIfAbsent(variable, _ -> new ArrayList<>()).add(node);
      }
      return before;
    }
    before.addAll(node.predecessors());
    addIfAny(before, lastEffect);
    if (Effects.hasEffect(node)) {
      addEffect(node, variables, before);
    } else {
      otherReads.add(node);
    }
    return before;
  }

  private void addEffect(Node node, List<HostVariable> variables, Set<Node> before) {
    lastEffect = node;
    before.addAll(otherReads);
    otherReads.clear();
    if (variables.isEmpty()) {
      lastBarrier = node;
      variableReads.values().forEach(before::addAll);
      variableReads.clear();
    }
    for (HostVariable variable : variables) {
      lastUpdates.put(variable, node);
      before.addAll(variableReads.getOrDefault(variable, List.of()));
      variableReads.remove(variable);
    }
  }

  private static void addIfAny(Set<Node> nodes, @Nullable Node node) {
    if (node != null) {
      nodes.add(node);
    }
  }

  /** Returns the variables that a node uses, or none if it may use any other state. */
  private static List<HostVariable> knownVariables(Node node) {
    List<HostVariable> variables = new ArrayList<>();
    for (Output input : node.inputs()) {
      if (input.isRef() || input.dtype() == DType.RESOURCE) {
        HostTensor handle = input.constant();
        if (handle == null
            || handle.size() != 1
            || !(handle.asHandle().peek() instanceof HostVariable variable)
            || !variable.isInitialized()) {
          return List.of();
        }
        variables.add(variable);
      }
    }
    return node.functions().isEmpty() ? variables : List.of();
  }
}
