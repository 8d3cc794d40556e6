package dev.millrace.accelerator.lowering;

import dev.millrace.accelerator.lowering.Reductions.Reducer;
import dev.millrace.ops.SlidingWindow;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;

/** BiasAddGrad: the sum over every axis but the channels. */
final class BiasGradients {
  private BiasGradients() {}

  static void register(KernelTable table) {
    table.add("BiasAddGrad", (_, attrs) -> call -> run(call, SlidingWindow.isChannelsFirst(attrs)));
  }

  private static void run(DeviceCall call, boolean channelsFirst) {
    DeviceTensor rows = call.input(0);
    if (channelsFirst && rows.size() > 0) {
      DeviceTensor images = rows;
      rows = call.allocate(DType.FLOAT32, images.shape().slice(0, 2));
      Reductions.along(call, Reducer.SUM, images, 1, 1, rows);
    }
    DeviceTensor sums = call.output(0);
    Reductions.along(call, Reducer.SUM, rows, sums.size(), 1, sums);
  }
}
