package dev.millrace.spi;

/**
 * Inspects or rewrites a graph on its way to execution. {@link GraphPasses} registers it.
 *
 * {@snippet :
 * GraphPass dropChecks = draft -> {
 *   for (GraphNode node : draft.graph().nodes()) {
 *     if (node.op().equals("CheckNumerics")) {
 *       draft.redirect(node.output(0), node.inputs().getFirst());
 *     }
 *   }
 * };
 * }
 */
@FunctionalInterface
public interface GraphPass {
  /**
   * Works on a copy. What it throws is what the run or the call throws, before any kernel has run.
   */
  void apply(GraphDraft draft);

  /** When a pass runs. The stages come in this order, and all before Millrace's own passes. */
  enum Stage {
    /** Nodes have the device requests that they were built with. */
    BEFORE_PLACEMENT,
    /** Each node has the full name of its device, unless no device meets its request. */
    AFTER_PLACEMENT,
    /**
     * Only needed nodes are left. Feeds are {@code _Arg} nodes, and {@code _Retval} nodes fetch.
     */
    AFTER_WIRING,
    /** The graph is one partition. The devices of one process all share one. */
    AFTER_PARTITIONING
  }
}
