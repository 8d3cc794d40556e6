package dev.millrace.accelerator.lowering;

import dev.millrace.ops.Dimensions;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;

/**
 * A rendered formula.
 *
 * @param share how many elements an item computes
 */
record FormulaKernel(Source source, int share) {
  static final String NAME = "formula";

  /** Fills the outputs, which have one shape, and may be among the inputs. */
  void run(DeviceCall call, List<DeviceTensor> inputs, List<DeviceTensor> outputs) {
    Shape shape = outputs.getFirst().shape();
    int[][] strides = new int[1 + inputs.size()][];
    Arrays.setAll(
        strides,
        i -> Dimensions.broadcastStrides(i == 0 ? shape : inputs.get(i - 1).shape(), shape.rank()));
    var walk = new Walk(shape.dims(), strides);
    walk.run((count, sizes, steps) ->
        Launch.of(call, walk.specialize(source), NAME)
            .with(count, sizes, List.of(steps), inputs, outputs)
            .runItems(Math.ceilDiv(count, share)));
  }
}
