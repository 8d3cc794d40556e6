package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.ops.Dimensions;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;

/** Ops that join tensors along an axis, or cut one. Seen as matrices, they share out columns. */
final class Joins {
  private Joins() {}

  static void register(KernelTable table) {
    table.addMoving(
        "Concat", (_, _) -> call -> join(call, 1, call.inputCount(), onHost(call, 0).asLong()));
    table.addMoving(
        "ConcatV2",
        (_, _) ->
            call -> {
              int last = call.inputCount() - 1;
              join(call, 0, last, onHost(call, last).asLong());
            });
    table.addMoving(
        "Pack", (_, attrs) -> call -> join(call, 0, call.inputCount(), attrs.getLong("axis")));
    table.addMoving("Split", (_, _) -> call -> cut(call, call.input(1), onHost(call, 0).asLong()));
    table.addMoving("SplitV", (_, _) -> call -> cut(call, call.input(0), onHost(call, 2).asLong()));
    table.addMoving(
        "Unpack", (_, attrs) -> call -> cut(call, call.input(0), attrs.getLong("axis")));
  }

  private static int rows(DeviceTensor whole, long axis) {
    Shape shape = whole.shape();
    return whole.size() == 0
        ? 1
        : Dimensions.product(shape, 0, Dimensions.axis(axis, shape.rank()));
  }

  private static View matrix(DeviceTensor tensor, int rows) {
    return View.of(tensor.reshape(Shape.of(rows, tensor.size() / rows)));
  }

  private static void join(DeviceCall call, int first, int end, long axis) {
    DeviceTensor whole = call.output(0);
    int rows = rows(whole, axis);
    for (int i = first, column = 0; i < end; i++) {
      int width = call.input(i).size() / rows;
      matrix(call.input(i), rows).copyTo(call, matrix(whole, rows).narrow(1, column, width, 1));
      column += width;
    }
  }

  private static void cut(DeviceCall call, DeviceTensor whole, long axis) {
    int rows = rows(whole, axis);
    for (int i = 0, column = 0; i < call.outputCount(); i++) {
      int width = (int) call.outputShape(i).elementCount() / rows;
      if (call.isNeeded(i)) {
        matrix(whole, rows).narrow(1, column, width, 1).setAsOutput(call, i);
      }
      column += width;
    }
  }
}
