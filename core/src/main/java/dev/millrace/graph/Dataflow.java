package dev.millrace.graph;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A set of named nodes. It is not thread-safe, except that the inputs and attributes of nodes can
 * be read while others are added.
 */
public final class Dataflow {
  private final Map<String, Node> nodes = new LinkedHashMap<>();
  private final Map<String, Integer> suffixes = new HashMap<>();
  private int nextOrder;

  /** Adds a node with no edges yet. Its attributes must be complete. */
  public Node add(String name, OpSignature signature, Attributes attrs, String device) {
    return add(name, signature, attrs, device, nextOrder++);
  }

  /** Adds a node with no edges yet, at a given {@link Node#order}. */
  public Node add(String name, OpSignature signature, Attributes attrs, String device, int order) {
    require(!nodes.containsKey(name), "There is already a node named '%s'.", name);
    var node = new Node(name, signature, attrs, device, order);
    nodes.put(name, node);
    return node;
  }

  /**
   * Adds a checked node, with the attributes that its inputs imply and the defaults of the rest.
   */
  public Node addOp(
      String name, OpSignature signature, Attributes attrs, List<Output> inputs, String device) {
    return addOp(name, signature, attrs, inputs, device, nextOrder++);
  }

  /** Like {@link #addOp(String, OpSignature, Attributes, List, String)}, at a given order. */
  public Node addOp(
      String name,
      OpSignature signature,
      Attributes attrs,
      List<Output> inputs,
      String device,
      int order) {
    List<DType> types = new ArrayList<>();
    for (Output input : inputs) {
      types.add(input.dtype());
    }
    Attributes all = signature.complete(signature.infer(attrs, types), StatusCode.INVALID_ARGUMENT);
    Node node = add(name, signature, all, device, order);
    inputs.forEach(node::addInput);
    try {
      node.checkInputs();
    } catch (MillraceException e) {
      remove(node);
      throw e;
    }
    return node;
  }

  /** Adds a node like one of any graph, with no edges and nothing inferred. */
  public Node addCopy(Node original, String name, String device) {
    Node copy = add(name, original.signature(), original.attrs(), device);
    copy.setProblem(original.problem());
    return copy;
  }

  /** Removes a node and its incoming edges. Nothing that stays may depend on it. */
  public void remove(Node node) {
    nodes.remove(node.name());
    node.detach();
  }

  public @Nullable Node find(String name) {
    return nodes.get(name);
  }

  /** Returns a node, or throws INVALID_ARGUMENT. */
  public Node node(String name) {
    Node node = nodes.get(name);
    if (node == null) {
      throw invalid("The graph has no node named '%s'.", name);
    }
    return node;
  }

  /** Returns the tensor named {@code node:index}, or {@code node} for its first output. */
  public Output output(String name) {
    int colon = name.lastIndexOf(':');
    if (colon < 0) {
      return node(name).output(0);
    }
    return node(name.substring(0, colon)).output(parseIndex(name, colon + 1));
  }

  static int parseIndex(String name, int from) {
    try {
      return Integer.parseInt(name, from, name.length(), 10);
    } catch (NumberFormatException e) {
      throw StatusCode.INVALID_ARGUMENT.error(e, "'%s' is not a tensor name such as 'y:0'.", name);
    }
  }

  /** Returns a live view of the nodes, in the order in which they were added. */
  public Collection<Node> nodes() {
    return Collections.unmodifiableCollection(nodes.values());
  }

  /** Returns {@code base}, or else the first free one of {@code base_1}, {@code base_2}, ... */
  public String uniqueName(String base) {
    if (!nodes.containsKey(base)) {
      return base;
    }
    int suffix = suffixes.getOrDefault(base, 1);
    while (nodes.containsKey(base + "_" + suffix)) {
      suffix++;
    }
    suffixes.put(base, suffix);
    return base + "_" + suffix;
  }
}
