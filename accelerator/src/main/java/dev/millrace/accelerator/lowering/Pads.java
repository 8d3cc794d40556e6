package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;

/** Ops that surround a tensor with a constant, or with its mirror image. */
final class Pads {
  private Pads() {}

  static void register(KernelTable table) {
    table.addPlain("Pad", call -> pad(call, 0));
    table.addPlain("PadV2", call -> pad(call, onHost(call, 2).floats()[0]));
    table.add(
        "MirrorPad",
        (_, attrs) -> {
          int skip = attrs.getString("mode").equals("REFLECT") ? 1 : 0;
          return call -> mirror(call, skip);
        });
  }

  private static void pad(DeviceCall call, float constant) {
    DeviceTensor output = call.output(0);
    View.fill(call, output, constant);
    View.of(call.input(0)).copyTo(call, interior(call, output, 0));
  }

  /** Returns the output without the borders of the axes from {@code first} on. */
  private static View interior(DeviceCall call, DeviceTensor output, int first) {
    int[] amounts = onHost(call, 1).toInts();
    Shape shape = call.inputShape(0);
    View view = View.of(output);
    for (int axis = first; axis < shape.rank(); axis++) {
      view = view.narrow(axis, amounts[2 * axis], shape.dim(axis), 1);
    }
    return view;
  }

  /** Each axis mirrors what the earlier ones have filled, leaving out {@code skip} at the edge. */
  private static void mirror(DeviceCall call, int skip) {
    DeviceTensor output = call.output(0);
    int[] amounts = onHost(call, 1).toInts();
    View.of(call.input(0)).copyTo(call, interior(call, output, 0));
    for (int axis = 0; axis < output.shape().rank(); axis++) {
      View filled = interior(call, output, axis + 1);
      int before = amounts[2 * axis];
      int after = amounts[2 * axis + 1];
      int end = output.shape().dim(axis) - after;
      filled
          .narrow(axis, 2 * before - 1 + skip, before, -1)
          .copyTo(call, filled.narrow(axis, 0, before, 1));
      filled
          .narrow(axis, end - 1 - skip, after, -1)
          .copyTo(call, filled.narrow(axis, end, after, 1));
    }
  }
}
