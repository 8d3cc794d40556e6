package dev.millrace.cluster.partition;

import dev.millrace.graph.Computation;
import dev.millrace.graph.FunctionDefinition;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * What one device runs of a function.
 *
 * @param arguments for each of the body's arguments, its index among the whole function's
 * @param results likewise
 */
public record Part(
    String device, Computation body, List<Integer> arguments, List<Integer> results) {
  /** Tells whether running it would do nothing. */
  public boolean isIdle() {
    return results.isEmpty() && body.sink().controls().isEmpty();
  }

  /** Returns the body as a function, under a name that no other has. */
  public FunctionDefinition toFunction(String base) {
    String name =
        base + "_part_" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    return FunctionDefinition.of(
        name, body, results.stream().map(index -> "result_" + index).toList());
  }
}
