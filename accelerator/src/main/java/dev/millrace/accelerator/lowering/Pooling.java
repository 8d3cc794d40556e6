package dev.millrace.accelerator.lowering;

import static dev.millrace.accelerator.lowering.KernelTable.onHost;

import dev.millrace.graph.Attributes;
import dev.millrace.ops.SlidingWindow;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;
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
    DeviceTensor input = call.input(0);
    DeviceTensor output = call.output(0);
    boolean channelsFirst = SlidingWindow.isChannelsFirst(attrs);
    if (!channelsFirst && ksize[ksize.length - 1] > 1) {
      // A window over the channels, which only MaxPool allows, spans no other axis.
      Reductions.along(call, Reductions.Reducer.MAXIMUM, input, 1, 1, output);
      return;
    }
    List<Window> axes = axes(call, attrs, input.shape());
    int channels = input.shape().dim(channelsFirst ? 1 : -1);
    Launch.of(call, Windows.SOURCE, "pool")
        .with(output.size(), averages)
        .with(Windows.encode(axes, channels, channels, channelsFirst), input, output)
        .runItems(output.size());
  }

  /**
   * Returns the depth, the height and the width of a pooling op's window over images of a shape.
   * The V2 ops take its sizes and strides as their last two inputs.
   */
  static List<Window> axes(DeviceCall call, Attributes attrs, Shape images) {
    int last = call.inputCount() - 1;
    boolean isFixed = attrs.has("ksize");
    long[] ksize = isFixed ? attrs.getLongs("ksize") : onHost(call, last - 1).toLongs();
    long[] strides = isFixed ? attrs.getLongs("strides") : onHost(call, last).toLongs();
    SlidingWindow window = SlidingWindow.of(attrs, images.rank() - 2, strides);
    List<Window> axes =
        new ArrayList<>(Collections.nCopies(3 - window.spatialRank(), Window.ABSENT));
    for (var axis : window.axes(images, window.spatialValues("ksize", ksize))) {
      axes.add(
          new Window(axis.input(), axis.size(), axis.stride(), 1, axis.before(), axis.output()));
    }
    return axes;
  }
}
