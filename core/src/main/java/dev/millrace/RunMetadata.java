package dev.millrace;

import dev.millrace.types.Shape;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What a context ran while it {@linkplain Context#collectRunMetadata collected}.
 *
 * @param steps the kernels that ran, in the order in which they ended
 * @param partitionGraphs for each function that was called, by name, a serialized {@code GraphDef}
 *     for each part that it was split into
 */
public record RunMetadata(List<Step> steps, Map<String, List<byte[]>> partitionGraphs) {
  /** Creates a record, with copies of the collections. */
  public RunMetadata {
    steps = List.copyOf(steps);
    partitionGraphs = Map.copyOf(partitionGraphs);
  }

  /**
   * One run of a kernel.
   *
   * @param node the node's name; for an eager op, one made from the op's
   * @param op the op's name
   * @param device the full name of the device
   * @param outputShapes the shape of each output
   * @param time how long it took
   */
  public record Step(
      String node, String op, String device, List<Shape> outputShapes, Duration time) {}
}
