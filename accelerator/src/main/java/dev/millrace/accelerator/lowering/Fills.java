package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.kernel.array.index.SliceSpec;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;

/** Ops whose result is one value, everywhere or around a slice. */
final class Fills {
  private Fills() {}

  static void register(KernelTable table) {
    table.addPlain(
        "Fill", call -> View.broadcast(call.input(1), call.outputShape(0)).setAsOutput(call, 0));
    table.addPlain("ZerosLike", call -> View.fill(call, call.output(0), 0));
    table.addPlain("OnesLike", call -> View.fill(call, call.output(0), 1));
    table.add(
        "StridedSliceGrad",
        (_, attrs) -> {
          SliceSpec spec = SliceSpec.of(attrs);
          return call -> sliceGradient(call, spec);
        });
  }

  private static void sliceGradient(DeviceCall call, SliceSpec spec) {
    DeviceTensor whole = call.output(0);
    View.fill(call, whole, 0);
    if (call.inputShape(4).elementCount() == 0) {
      return;
    }
    View part =
        spec.select(whole.shape(), onHost(call, 1), onHost(call, 2), onHost(call, 3))
            .locate((sizes, start, strides) -> new View(whole, sizes, start, strides));
    View.of(call.input(4).reshape(Shape.of(part.sizes()))).copyTo(call, part);
  }
}
