package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.graph.Attributes;
import dev.millrace.ops.SlidingWindow;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Max and average pooling of images and volumes. */
final class Pooling {
  private Pooling() {}

  static void register(KernelTable table) {
    table.add(
        "MaxPool MaxPoolV2 MaxPool3D",
        (_, attrs) -> call -> run(call, attrs, /* averages= */ false));
    table.add("AvgPool AvgPool3D", (_, attrs) -> call -> run(call, attrs, /* averages= */ true));
  }

  private static void run(DeviceCall call, Attributes attrs, boolean averages) {
    long[] ksize = attrs.has("ksize") ? attrs.getLongs("ksize") : onHost(call, 1).toLongs();
    long[] strides = attrs.has("strides") ? attrs.getLongs("strides") : onHost(call, 2).toLongs();
    DeviceTensor input = call.input(0);
    DeviceTensor output = call.output(0);
    boolean channelsFirst = SlidingWindow.isChannelsFirst(attrs);
    if (!channelsFirst && ksize[ksize.length - 1] > 1) {
      // A window over the channels, which only MaxPool allows, spans no other axis.
      Reductions.along(call, Reductions.Reducer.MAXIMUM, input, 1, 1, output);
      return;
    }
    SlidingWindow window = SlidingWindow.of(attrs, ksize.length - 2, strides);
    List<Window> axes =
        new ArrayList<>(Collections.nCopies(3 - window.spatialRank(), Window.ABSENT));
    for (var axis : window.axes(input.shape(), window.spatialValues("ksize", ksize))) {
      axes.add(
          new Window(axis.input(), axis.size(), axis.stride(), 1, axis.before(), axis.output()));
    }
    int channels = input.shape().dim(window.channelAxis());
    Launch.of(call, Windows.SOURCE, "pool")
        .with(output.size(), averages)
        .with(Windows.encode(axes, channels, channels, channelsFirst), input, output)
        .runItems(output.size());
  }
}
