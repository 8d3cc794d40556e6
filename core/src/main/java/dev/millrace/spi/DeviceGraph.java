package dev.millrace.spi;

/** The work that a {@link CapturingStream} has captured, on the blocks that it named then. */
public interface DeviceGraph {
  /** Queues the work on its stream. */
  void launch();

  /** Frees the graph, none of whose launches is still queued. */
  void close();
}
