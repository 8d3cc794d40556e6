package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.bridge.Bridge;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.SliceSpec;
import dev.millrace.ops.Dimensions;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Ops that pick, repeat or reorder the elements of one tensor. */
final class Rearrangements {
  private Rearrangements() {}

  static void register(KernelTable table) {
    table.addMoving("Transpose", (_, _) -> Rearrangements::transpose);
    table.addMoving("Slice", (_, _) -> Rearrangements::slice);
    table.addMoving("Tile", (_, _) -> Rearrangements::tile);
    table.addMoving(
        "BroadcastTo",
        (_, _) -> call -> View.broadcast(call.input(0), call.outputShape(0)).setAsOutput(call, 0));
    table.addMoving(
        "StridedSlice",
        (_, attrs) -> {
          SliceSpec spec = SliceSpec.of(attrs);
          return call -> stridedSlice(call, spec);
        });
    table.addMoving("Gather", (_, _) -> call -> gather(call, 0, 0));
    table.addMoving(
        "GatherV2",
        (_, attrs) -> call -> gather(call, onHost(call, 2).asLong(), attrs.getInt("batch_dims")));
  }

  private static void transpose(DeviceCall call) {
    long[] given = onHost(call, 1).toLongs();
    int[] axes =
        Arrays.stream(given).mapToInt(axis -> Dimensions.axis(axis, given.length)).toArray();
    View.of(call.input(0)).permute(axes).setAsOutput(call, 0);
  }

  private static void slice(DeviceCall call) {
    int[] begin = onHost(call, 1).toInts();
    View part = View.of(call.input(0));
    for (int axis = 0; axis < begin.length; axis++) {
      part = part.narrow(axis, begin[axis], call.outputShape(0).dim(axis), 1);
    }
    part.setAsOutput(call, 0);
  }

  private static void stridedSlice(DeviceCall call, SliceSpec spec) {
    spec.select(call.inputShape(0), onHost(call, 1), onHost(call, 2), onHost(call, 3))
        .locate((sizes, start, strides) -> new View(call.input(0), sizes, start, strides))
        .setAsOutput(call, 0);
  }

  /** Each axis becomes two: the repeats, which stand still in the input, and the input's own. */
  private static void tile(DeviceCall call) {
    Shape shape = call.inputShape(0);
    int[] own = Dimensions.strides(shape);
    int[] sizes = new int[2 * own.length];
    int[] strides = new int[sizes.length];
    for (int axis = 0; axis < own.length; axis++) {
      sizes[2 * axis] = call.outputShape(0).dim(axis) / shape.dim(axis);
      sizes[2 * axis + 1] = shape.dim(axis);
      strides[2 * axis + 1] = own[axis];
    }
    new View(call.input(0), sizes, 0, strides).setAsOutput(call, 0);
  }

  private static void gather(DeviceCall call, long givenAxis, int batchDims) {
    Shape table = call.inputShape(0);
    Shape shape = call.inputShape(1);
    int axis = Dimensions.axis(givenAxis, table.rank());
    int batch = batchDims < 0 ? batchDims + shape.rank() : batchDims;
    call.check(1, indices -> Indices.below(table.dim(axis), Bridge.host(indices)));
    DeviceTensor indices = call.input(1);
    DeviceTensor output = call.output(0);
    Launch.of(call, View.copies(output), "gather")
        .with(output.size(), call.input(0), indices, indices.dtype().byteSize(), output)
        .with(Divisor.of(Dimensions.product(table, batch, axis)), table.dim(axis))
        .with(Divisor.of(Dimensions.product(shape, batch, shape.rank())))
        .with(Divisor.of(Dimensions.product(table, axis + 1, table.rank())))
        .runItems(output.size());
  }
}
