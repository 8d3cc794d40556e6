package dev.millrace.cluster.data;

import dev.millrace.format.TensorProtos;
import dev.millrace.host.HostTensor;
import dev.millrace.proto.TensorProto;
import dev.millrace.proto.service.SplitRun;
import dev.millrace.types.DType;
import java.util.function.LongFunction;

/**
 * Splits that are handed out together: one of any kind, such as a chunk's path, or a run of evenly
 * spaced numbers.
 *
 * @param run empty for a single split
 */
public record Splits(TensorProto first, SplitRun run) {
  /** Tells whether a split is a number, and so comes from a source whose order never changes. */
  public static boolean isNumber(TensorProto split) {
    return split.getDtypeValue() == DType.INT64.number();
  }

  public long count() {
    return Math.max(run.getCount(), 1);
  }

  /** Returns the splits by their offset. */
  public LongFunction<HostTensor> values() {
    HostTensor value = TensorProtos.decode(first);
    if (count() == 1) {
      return _ -> value;
    }
    long start = value.asLong();
    long step = run.getStep();
    return offset -> HostTensor.scalar(start + offset * step);
  }
}
