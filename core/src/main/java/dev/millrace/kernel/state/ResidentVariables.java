package dev.millrace.kernel.state;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Offloader;
import dev.millrace.kernel.Offloader.Input;
import dev.millrace.kernel.Offloader.PureOp;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.kernel.array.Combiner;
import dev.millrace.kernel.array.Scatter;
import dev.millrace.kernel.array.index.Axes;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What ops on floating-point variables compute, as ops without state on an accelerator. Each method
 * returns null if the node has no accelerator with a kernel for that op.
 */
public final class ResidentVariables {
  /** Picks slices of a table. */
  public interface Gatherer {
    HostTensor gather(KernelCall call, HostTensor table, HostTensor indices);
  }

  /** Returns a table with updates combined into some of its rows. */
  public interface Scatterer {
    HostTensor scatter(KernelCall call, HostTensor table, HostTensor indices, HostTensor updates);
  }

  private ResidentVariables() {}

  private static @Nullable PureOp prepare(
      KernelSetup setup, String op, Attributes attrs, DType table, Input... others) {
    Offloader offloader = setup.offloader();
    if (offloader == null || !table.isFloating()) {
      return null;
    }
    Input[] inputs = new Input[1 + others.length];
    inputs[0] = Input.varying(table);
    System.arraycopy(others, 0, inputs, 1, others.length);
    return offloader.prepare(op, attrs, List.of(inputs));
  }

  /** The op takes the variable's value and the node's second input. */
  static @Nullable PureOp accumulator(KernelSetup setup, Combiner combiner) {
    String name = combiner == Combiner.ADD ? "AddV2" : "Sub";
    return prepare(setup, name, Attributes.NONE, setup.inputType(1), Input.of(setup, 1));
  }

  public static @Nullable Gatherer gatherer(
      KernelSetup setup, DType table, DType index, int batchDims) {
    HostTensor axis = HostTensor.scalar(batchDims);
    Attributes attrs = Attributes.of("batch_dims", batchDims);
    PureOp op = prepare(setup, "GatherV2", attrs, table, Input.varying(index), Input.of(axis));
    return op == null ? null : (call, value, indices) -> op.run(call, value, indices, axis)[0];
  }

  public static @Nullable Scatterer scatterer(
      KernelSetup setup, Combiner combiner, DType table, DType index) {
    if (!Scatter.ND_COMBINERS.contains(combiner)) {
      return null;
    }
    String name = combiner.op("TensorScatter");
    PureOp op =
        prepare(setup, name, Attributes.NONE, table, Input.varying(index), Input.varying(table));
    if (op == null) {
      return null;
    }
    return (call, value, indices, updates) -> {
      Shape rows = Shape.of(indices.size()).concat(Axes.from(value.shape(), 1));
      HostTensor coordinates = indices.reshape(Shape.of(indices.size(), 1));
      return op.run(call, value, coordinates, as(rows, updates))[0];
    };
  }

  /** A scalar update is for every element of the rows. */
  private static HostTensor as(Shape rows, HostTensor updates) {
    if (updates.size() == rows.elementCount()) {
      return updates.reshape(rows);
    }
    HostTensor repeated = HostTensor.zeros(updates.dtype(), rows);
    StridedCopy.broadcast(updates, repeated);
    return repeated;
  }
}
