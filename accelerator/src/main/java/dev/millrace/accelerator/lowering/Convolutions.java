package dev.millrace.accelerator.lowering;

import dev.millrace.accelerator.lowering.Convolution.Target;
import dev.millrace.graph.Attributes;
import dev.millrace.ops.ConvolutionGeometry;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Fusion;
import dev.millrace.ops.ProductIndex;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * Convolutions of one to three dimensions, grouped and depthwise ones included, and their
 * gradients.
 */
final class Convolutions {
  private static final Source SOURCE = Source.of("window.h", "tiles.h", "convolution.c");

  private static final int GRADIENT_INPUT = 2;

  private Convolutions() {}

  static void register(KernelTable table) {
    table.add("Conv2D", (_, attrs) -> forward(attrs, 2, false));
    table.add("Conv3D", (_, attrs) -> forward(attrs, 3, false));
    table.add(
        "Conv " + Fusion.CONVOLUTION,
        (_, attrs) -> forward(attrs, attrs.getLongs("strides").length - 2, false));
    table.add("DepthwiseConv2dNative " + Fusion.DEPTHWISE, (_, attrs) -> forward(attrs, 2, true));
    for (int rank : List.of(2, 3)) {
      String ops = "Conv%1$dDBackprop%2$s Conv%1$dDBackprop%2$sV2";
      table.add(ops.formatted(rank, "Input"), (_, attrs) -> backward(attrs, rank, Target.IMAGE));
      table.add(ops.formatted(rank, "Filter"), (_, attrs) -> backward(attrs, rank, Target.FILTER));
    }
  }

  private static DeviceKernel forward(Attributes attrs, int spatialRank, boolean depthwise) {
    var geometry = ConvolutionGeometry.forward(attrs, spatialRank, depthwise);
    return Epilogue.after(
        attrs,
        (call, output, epilogue) ->
            run(call, of(geometry, Target.OUTPUT, call.input(0), call.input(1), output), epilogue));
  }

  /** The op takes the image, the filter and the output's gradient; of the target, only a shape. */
  private static DeviceKernel backward(Attributes attrs, int spatialRank, Target target) {
    var geometry = new ConvolutionGeometry(attrs, spatialRank, false);
    return call -> {
      DeviceTensor result = call.output(0);
      DeviceTensor image = target == Target.IMAGE ? result : call.input(0);
      DeviceTensor filter = target == Target.FILTER ? result : call.input(1);
      DeviceTensor gradient = call.input(GRADIENT_INPUT);
      if (image.size() == 0 || filter.size() == 0 || gradient.size() == 0) {
        View.fill(call, result, 0);
      } else {
        run(call, of(geometry, target, image, filter, gradient), Epilogue.none(result));
      }
    };
  }

  private static Convolution of(
      ConvolutionGeometry geometry,
      Target target,
      DeviceTensor image,
      DeviceTensor filter,
      DeviceTensor output) {
    ConvolutionShape shape = geometry.shape(image.shape(), filter.shape());
    return new Convolution(shape, geometry.channelsFirst(), target, image, filter, output);
  }

  static void run(DeviceCall call, Convolution op, Epilogue epilogue) {
    ConvolutionShape shape = op.shape();
    if (op.target() == Target.OUTPUT && shape.isDepthwise()) {
      Launch.of(call, Windows.SOURCE, "depthwise")
          .with(op.output().size(), Divisor.of(shape.groupOut()), window(op))
          .with(op.image(), op.filter(), op.output(), epilogue.asStored())
          .runItems(op.output().size());
    } else if (!op.channelsFirst() && isPointwise(op)) {
      asProduct(call, op, epilogue);
    } else if (op.target() == Target.IMAGE) {
      ImageGradients.run(call, op);
    } else if (!KernelStream.of(call)
        .convolve(call, op, () -> inTiles(call, op, Epilogue.none(op.output())))) {
      inTiles(call, op, epilogue);
    }
  }

  private static int[] window(Convolution op) {
    ConvolutionShape shape = op.shape();
    return Windows.encode(op.axes(), shape.inChannels(), shape.outChannels(), op.channelsFirst());
  }

  private static boolean isPointwise(Convolution op) {
    ConvolutionShape shape = op.shape();
    return shape.groups() == 1
        && shape.taps() == 1
        && !shape.isStrided()
        && op.axes().stream().allMatch(w -> w.before() == 0 && w.input() == w.output());
  }

  private static void asProduct(DeviceCall call, Convolution op, Epilogue epilogue) {
    ConvolutionShape shape = op.shape();
    DeviceTensor x = op.image().reshape(Shape.of(shape.pixels(), shape.inChannels()));
    DeviceTensor w = op.filter().reshape(Shape.of(shape.inChannels(), shape.outChannels()));
    DeviceTensor y = op.output().reshape(Shape.of(shape.pixels(), shape.outChannels()));
    List<DeviceTensor> product =
        switch (op.target()) {
          case OUTPUT -> List.of(x, w, y);
          case IMAGE -> List.of(y, w, x);
          case FILTER -> List.of(x, y, w);
        };
    DeviceTensor a = product.get(0);
    DeviceTensor b = product.get(1);
    List<ProductIndex> indexes =
        ProductIndex.ofMatrices(
            a.shape(), op.target() == Target.FILTER, b.shape(), op.target() == Target.IMAGE);
    Products.multiply(call, indexes, a, b, product.get(2), epilogue);
  }

  private static void inTiles(DeviceCall call, Convolution op, Epilogue epilogue) {
    ConvolutionShape shape = op.shape();
    int groups = shape.groups();
    int in = shape.groupIn();
    int out = shape.groupOut();
    if (op.target() == Target.OUTPUT) {
      new Tiling(SOURCE, "convolution", groups, shape.pixels(), out, shape.taps() * in)
          .run(call, op.output(), epilogue, window(op), Divisor.of(in), op.image(), op.filter());
    } else {
      new Tiling(SOURCE, "filter_gradient", groups, shape.taps() * in, out, shape.pixels())
          .run(call, op.filter(), epilogue, window(op), Divisor.of(in), op.image(), op.output());
    }
  }
}
