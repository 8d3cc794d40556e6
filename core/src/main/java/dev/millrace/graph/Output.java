package dev.millrace.graph;

import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One tensor that a node produces, who consumes it, and what is known about it. */
public final class Output {
  private final Node node;
  private final int index;
  private final DType dtype;
  private final boolean isRef;
  private final Map<Node, Integer> uses = new LinkedHashMap<>(2);
  private volatile Shape shape = Shape.unknown();
  private Shape contentShape = Shape.unknown();
  private @Nullable HostTensor inferredValue;

  Output(Node node, int index, DType dtype, boolean isRef) {
    this.node = node;
    this.index = index;
    this.dtype = dtype;
    this.isRef = isRef;
  }

  public Node node() {
    return node;
  }

  public int index() {
    return index;
  }

  /** Returns the dtype; for a reference, the dtype of what it refers to. */
  public DType dtype() {
    return dtype;
  }

  public boolean isRef() {
    return isRef;
  }

  /** Returns the inferred shape. */
  public Shape shape() {
    return shape;
  }

  public void setShape(Shape inferred) {
    shape = inferred;
  }

  /** Returns the inferred shape of what a resource or variant holds. */
  public Shape contentShape() {
    return contentShape;
  }

  public void setContentShape(Shape inferred) {
    contentShape = inferred;
  }

  /** Returns the value if this is the output of a Const node. */
  public @Nullable HostTensor constant() {
    return node.is("Const") && node.problem() == null ? node.attrs().getTensor("value") : null;
  }

  /**
   * Returns what inference found out about a small value. In an int32 or int64 tensor, the least
   * value of the type stands for an unknown element.
   */
  public @Nullable HostTensor inferredValue() {
    return inferredValue;
  }

  public void setInferredValue(@Nullable HostTensor value) {
    inferredValue = value;
  }

  /** Returns the nodes that read this tensor, each once. A result is read by the graph's sink. */
  public List<Node> consumers() {
    return List.copyOf(uses.keySet());
  }

  public boolean isUsed() {
    return !uses.isEmpty();
  }

  /** Returns the one node that reads this tensor, if nothing else depends on its producer. */
  public @Nullable Node soleConsumer() {
    return uses.size() == 1 && !node.hasControlled() ? uses.keySet().iterator().next() : null;
  }

  void addUse(Node consumer) {
    if (uses.isEmpty()) {
      node.countUsedOutputs(1);
    }
    uses.put(consumer, uses.getOrDefault(consumer, 0) + 1);
  }

  void removeUse(Node consumer) {
    int left = uses.getOrDefault(consumer, 0) - 1;
    if (left > 0) {
      uses.put(consumer, left);
    } else if (uses.remove(consumer) != null && uses.isEmpty()) {
      node.countUsedOutputs(-1);
    }
  }

  /** Returns the name by which it is fed or fetched, as in {@code logits:0}. */
  @Override
  public String toString() {
    return node.name() + ":" + index;
  }
}
