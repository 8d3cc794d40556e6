package dev.millrace.graph;

import static dev.millrace.host.Arguments.invalid;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Copies nodes into a graph, and remembers what stands for each original there. */
public final class GraphCopy {
  private final Dataflow target;
  private final Map<Node, Node> nodes = new HashMap<>();
  private final Map<Output, Output> replaced = new HashMap<>();

  public GraphCopy(Dataflow target) {
    this.target = target;
  }

  /** Makes copies that read {@code original} read {@code replacement}. */
  public void map(Output original, Output replacement) {
    replaced.put(original, replacement);
  }

  /** Makes copies that depend on {@code original} depend on {@code replacement}. */
  public void map(Node original, Node replacement) {
    nodes.put(original, replacement);
  }

  /** Copies nodes in any order, with their edges, under names made unique after the prefix. */
  public void addAll(List<Node> originals, String prefix) {
    for (Node original : originals) {
      nodes.put(
          original,
          target.addCopy(original, target.uniqueName(prefix + original.name()), original.device()));
    }
    originals.forEach(this::connect);
  }

  /** Gives the copy of a node the edges of its original. */
  public void connect(Node original) {
    Node copy = node(original);
    for (Output input : original.inputs()) {
      copy.addInput(output(input));
    }
    for (Node control : original.controls()) {
      copy.addControl(node(control));
    }
  }

  public Node node(Node original) {
    Node copy = nodes.get(original);
    if (copy == null) {
      throw invalid("%s is needed, but is not among the nodes given.", original);
    }
    return copy;
  }

  public Output output(Output original) {
    Output replacement = replaced.get(original);
    return replacement != null ? replacement : node(original.node()).output(original.index());
  }

  public List<Output> outputs(List<Output> originals) {
    List<Output> copies = new ArrayList<>(originals.size());
    for (Output original : originals) {
      copies.add(output(original));
    }
    return copies;
  }
}
