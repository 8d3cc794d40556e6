package dev.millrace.compiler;

import dev.millrace.graph.Computation;
import dev.millrace.graph.FlowOp;
import dev.millrace.graph.Node;
import java.util.List;

/** The order in which nodes run. The nodes of a dataflow loop form one item, with its own order. */
public record Schedule(List<Item> items) {
  /** A node or a loop. */
  public sealed interface Item {
    /** Returns its nodes, those of inner loops included. */
    List<Node> nodes();
  }

  /** A node that runs once each time its schedule does. */
  public record Single(Node node) implements Item {
    @Override
    public List<Node> nodes() {
      return List.of(node);
    }
  }

  /** A loop. Its Enter nodes come before it; its Exit nodes are part of the body. */
  public record Loop(Schedule body) implements Item {
    @Override
    public List<Node> nodes() {
      return body.items.stream().flatMap(item -> item.nodes().stream()).toList();
    }
  }

  /** Orders a computation's nodes, the sink included. */
  public static Schedule of(Computation computation) {
    List<Node> sorted = computation.sorted();
    if (!FlowOp.isAmong(sorted)) {
      return new Schedule(sorted.stream().<Item>map(Single::new).toList());
    }
    return new LoopFrames(sorted, computation.sink()).schedule();
  }
}
