package dev.millrace.rows;

import dev.millrace.TensorSpec;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * How rows become a call's inputs, and its outputs rows again, judged by the declared shapes alone.
 *
 * @param rowsPerCall how many rows each call must have, or {@link #ANY}
 */
public record RowLayout(List<Port> inputs, List<Port> outputs, int rowsPerCall) {
  public static final int ANY = Shape.UNKNOWN;

  private static final int NO_BATCH = -2;

  /**
   * An input or an output.
   *
   * @param row its name and dtype, and the shape of one row's value
   * @param batched whether it has a batch dimension in front of that shape
   */
  public record Port(TensorSpec row, boolean batched) {}

  /** Lays out those inputs that come from columns, and those outputs that are wanted. */
  public static RowLayout of(List<TensorSpec> inputs, List<TensorSpec> outputs) {
    long batch = batchSize(inputs, outputs);
    List<Port> results = ports(outputs, batch);
    boolean divisible = batch != NO_BATCH && results.stream().allMatch(Port::batched);
    return new RowLayout(ports(inputs, batch), results, divisible ? (int) batch : 1);
  }

  /**
   * A fixed first dimension above 1 may as well belong to a single vector or matrix, so it counts
   * as the batch only if everything has it.
   */
  private static long batchSize(List<TensorSpec> inputs, List<TensorSpec> outputs) {
    List<Long> sizes =
        inputs.stream().map(RowLayout::leading).filter(n -> n != NO_BATCH).distinct().toList();
    if (sizes.contains((long) ANY)) {
      return ANY;
    }
    if (sizes.size() != 1) {
      return NO_BATCH;
    }
    long size = sizes.getFirst();
    boolean shared =
        size > 1
            && size <= Integer.MAX_VALUE
            && inputs.stream().anyMatch(input -> input.shape().rank() > 1)
            && outputs.stream().allMatch(output -> leading(output) == size);
    return size == 1 || shared ? size : NO_BATCH;
  }

  private static long leading(TensorSpec spec) {
    return spec.shape().rank() == 0 ? NO_BATCH : spec.shape().size(0);
  }

  private static List<Port> ports(List<TensorSpec> specs, long batch) {
    return specs.stream().map(spec -> port(spec, batch)).toList();
  }

  private static Port port(TensorSpec spec, long batch) {
    if (batch == NO_BATCH || leading(spec) != batch) {
      return new Port(spec, false);
    }
    Shape row = spec.shape().slice(1, spec.shape().rank());
    return new Port(new TensorSpec(spec.name(), spec.dtype(), row), true);
  }
}
