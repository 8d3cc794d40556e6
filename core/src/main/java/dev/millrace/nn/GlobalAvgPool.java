package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.nn.checks.Masks;
import java.util.Map;
import java.util.stream.IntStream;

/** Takes the mean over all axes between the first and the last. */
final class GlobalAvgPool implements Layer {
  @Override
  public Tensor call(Operand input, boolean training) {
    return input.reduceMean(axes(input));
  }

  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    int[] axes = axes(input);
    return Masks.mean(input.asTensor(), Masks.alignedWith(mask, input), axes);
  }

  private static int[] axes(Operand input) {
    require(
        input.rank() >= 3,
        "Global pooling takes at least 3 axes, but got shape %s.",
        input.shape());
    return IntStream.range(1, input.rank() - 1).toArray();
  }

  @Override
  public Map<String, ?> children() {
    return Map.of();
  }
}
