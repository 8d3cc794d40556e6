package dev.millrace;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.graph.GraphExport;
import dev.millrace.internal.GraphBuilder;
import dev.millrace.internal.OpScope;
import java.util.function.Supplier;

/**
 * A set of nodes that only grows. The ops that are issued inside {@link #build} are added to it,
 * and give symbolic tensors: these know their dtype and what can be inferred of their shape.
 */
public final class Graph {
  private final GraphBuilder builder = new GraphBuilder(OpScope.current().context());

  /** Creates an empty graph, which may use the ops and functions of the current context. */
  public Graph() {}

  GraphBuilder builder() {
    return builder;
  }

  /**
   * Runs {@code body} with this thread's ops added to this graph. Eager tensors become constants.
   */
  @CanIgnoreReturnValue
  public <T> T build(Supplier<T> body) {
    return OpScope.current().withGraph(builder).call(body);
  }

  /** Like {@link #build(Supplier)}, for code without a result. */
  public void build(Runnable body) {
    OpScope.current().withGraph(builder).run(body);
  }

  /** Returns the tensor named {@code node:index}, or {@code node} for its first output. */
  public Tensor tensor(String name) {
    synchronized (builder) {
      return builder.tensor(builder.graph().output(name));
    }
  }

  /** Returns the nodes and their functions as a serialized {@code GraphDef}. */
  public byte[] toGraphDef() {
    synchronized (builder) {
      return GraphExport.graph(builder.graph().nodes(), builder.library().toProto()).toByteArray();
    }
  }
}
