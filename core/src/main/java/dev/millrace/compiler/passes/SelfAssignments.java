package dev.millrace.compiler.passes;

import dev.millrace.compiler.analysis.Target;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.kernel.OpKernel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The assignments that give a variable the value that was read from it. Keras on JAX ends each call
 * with one for every statistic of a batch norm, which would keep those from becoming constants.
 */
public final class SelfAssignments {
  /** A longer way from the read to the assignment is not followed. */
  private static final int MOST_STEPS = 32;

  private final Target target;
  private final Map<Node, Map<Integer, Integer>> forwarded = new HashMap<>();

  public SelfAssignments(Target target) {
    this.target = target;
  }

  public boolean includes(Node node) {
    if (!node.is("AssignVariableOp")) {
      return false;
    }
    Output value = node.input(1);
    for (int step = 0; step < MOST_STEPS && value.dtype() == node.input(1).dtype(); step++) {
      Node producer = value.node();
      if (producer.is("ReadVariableOp")) {
        return producer.input(0).equals(node.input(0));
      }
      int input = forwardedInput(value);
      if (input < 0 || input >= producer.inputs().size()) {
        return false;
      }
      value = producer.input(input);
    }
    return false;
  }

  /** Removes those of a variable, which nothing else may write. */
  void removeAll(Rewriter graph, Output handle) {
    if (graph.hasDeadValues()) {
      return;
    }
    for (Node node : List.copyOf(handle.consumers())) {
      if (!node.isRemoved() && includes(node)) {
        // The value is still computed, since that may fail or have effects.
        Node done = graph.add(node, "NoOp", Attributes.NONE, List.of());
        node.controls().forEach(done::addControl);
        done.addControl(node.input(1).node());
        graph.moveControlled(node, done);
        graph.removeIfUnused(node);
      }
    }
  }

  /** Returns the index of the input that a tensor is, or -1. */
  private int forwardedInput(Output tensor) {
    Node node = tensor.node();
    if (node.is("Identity") || node.is("IdentityN")) {
      return tensor.index();
    }
    return forwarded.computeIfAbsent(node, this::declared).getOrDefault(tensor.index(), -1);
  }

  private Map<Integer, Integer> declared(Node node) {
    OpKernel kernel = target.kernels().find(node.op());
    return kernel == null ? Map.of() : kernel.forwarded(node.attrs());
  }
}
