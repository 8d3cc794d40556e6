package dev.millrace.internal;

import dev.millrace.compiler.KernelCatalog;
import dev.millrace.graph.Dataflow;
import dev.millrace.graph.FunctionLibrary;
import dev.millrace.graph.Node;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Adds the control edges that make a traced function behave like the code that it came from. Any
 * two handles may name one resource, so all effects keep their order; only reads are free among
 * themselves. Collectives wait for each other, so they keep only their order on each device.
 */
final class ProgramOrder {
  private enum Use {
    NONE,
    READ,
    EFFECT
  }

  private ProgramOrder() {}

  /** Orders a graph's nodes as they were added, and returns those that must run in every call. */
  static List<Node> impose(Dataflow graph, FunctionLibrary library, KernelCatalog kernels) {
    List<Node> effects = new ArrayList<>();
    List<Node> reads = new ArrayList<>();
    Map<String, Node> lastCollectives = new LinkedHashMap<>();
    for (Node node : graph.nodes()) {
      if (node.op().startsWith("Collective")) {
        Optional.ofNullable(lastCollectives.put(node.device(), node)).ifPresent(node::addControl);
        continue;
      }
      Use use = use(node, library, kernels);
      if (use != Use.NONE && !effects.isEmpty()) {
        node.addControl(effects.getLast());
      }
      if (use == Use.READ) {
        reads.add(node);
      } else if (use == Use.EFFECT) {
        reads.forEach(node::addControl);
        reads.clear();
        effects.add(node);
      }
    }
    effects.addAll(lastCollectives.values());
    return effects;
  }

  private static Use use(Node node, FunctionLibrary library, KernelCatalog kernels) {
    List<Node> run =
        library.calledBy(node).isEmpty() ? List.of(node) : library.nodesCalledBy(List.of(node));
    Use use = Use.NONE;
    for (Node inner : run) {
      if (KernelCatalog.touchesState(inner)
          && !inner.is("_Sink")
          && library.calledBy(inner).isEmpty()) {
        if (kernels.hasEffect(inner)) {
          return Use.EFFECT;
        }
        use = Use.READ;
      }
    }
    return use;
  }
}
