package dev.millrace.accelerator.lowering;

import dev.millrace.ops.ConvolutionGeometry;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.function.BiConsumer;

/** The gradients of a depthwise convolution, for its image and for its filter. */
final class DepthwiseGradients {
  private static final int GRADIENT_INPUT = 2;

  private DepthwiseGradients() {}

  static void register(KernelTable table) {
    add(table, "DepthwiseConv2dNativeBackpropInput", DepthwiseGradients::ofImage);
    add(table, "DepthwiseConv2dNativeBackpropFilter", DepthwiseGradients::ofFilter);
  }

  private static void add(
      KernelTable table, String op, BiConsumer<DeviceCall, ConvolutionGeometry> kernel) {
    table.add(
        op,
        (_, attrs) -> {
          var geometry = new ConvolutionGeometry(attrs, 2, true);
          return call -> {
            if (call.inputShape(0).elementCount() == 0
                || call.inputShape(1).elementCount() == 0
                || call.inputShape(GRADIENT_INPUT).elementCount() == 0) {
              View.fill(call, call.output(0), 0);
            } else {
              kernel.accept(call, geometry);
            }
          };
        });
  }

  private static void ofImage(DeviceCall call, ConvolutionGeometry geometry) {
    DeviceTensor dx = call.output(0);
    ConvolutionShape shape = geometry.shape(dx.shape(), call.inputShape(1));
    int[] window =
        Windows.encodeBackward(
            axes(shape), shape.inChannels(), shape.outChannels(), geometry.channelsFirst());
    Launch.of(call, PoolingGradients.SOURCE, "depthwise_image_gradient")
        .with(dx.size(), shape.groupOut(), window, call.input(1), call.input(GRADIENT_INPUT), dx)
        .runItems(dx.size());
  }

  private static void ofFilter(DeviceCall call, ConvolutionGeometry geometry) {
    DeviceTensor dw = call.output(0);
    ConvolutionShape shape = geometry.shape(call.inputShape(0), dw.shape());
    int[] window =
        Windows.encode(
            axes(shape), shape.inChannels(), shape.outChannels(), geometry.channelsFirst());
    var launch = Launch.of(call, PoolingGradients.SOURCE, "depthwise_filter_gradient");
    var columns = Columns.inParts(call, launch, shape.pixels(), dw.size());
    DeviceTensor parts = call.allocate(DType.FLOAT32, Shape.of(columns.parts(), dw.size()));
    columns.run(
        launch
            .with(Divisor.of(shape.groupOut()), window)
            .with(call.input(0), call.input(GRADIENT_INPUT), parts));
    Reductions.along(call, Reductions.Reducer.SUM, parts, dw.size(), 1, dw);
  }

  private static List<Window> axes(ConvolutionShape shape) {
    return List.of(shape.depth(), shape.height(), shape.width());
  }
}
