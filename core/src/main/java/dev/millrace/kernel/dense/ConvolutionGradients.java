package dev.millrace.kernel.dense;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.convolution.Convolutions;
import dev.millrace.cpu.convolution.WideConvolution;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.ops.ConvolutionGeometry;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The gradients of convolutions. Each op takes the input, the filter and the output's gradient. */
final class ConvolutionGradients {
  private static final int INPUT = 0;
  private static final int FILTER = 1;
  private static final int GRADIENT = 2;

  /** The operand whose gradient is wanted is given as a vector of its sizes. */
  private static final boolean BY_SIZES = true;

  /** Has {@code wide} for a dtype that is not computed in float32. */
  private record Plan(Convolutions.Gradient floats, @Nullable WideConvolution wide) {}

  /** One op: {@code target} is the operand whose gradient it gives. */
  private record Form(int spatial, boolean depthwise, int target, boolean bySizes) {
    ConvolutionGeometry geometry(Attributes attrs) {
      return new ConvolutionGeometry(attrs, spatial, depthwise);
    }
  }

  private ConvolutionGradients() {}

  static void register(Kernels kernels) {
    for (int target : new int[] {INPUT, FILTER}) {
      String backprop = target == INPUT ? "BackpropInput" : "BackpropFilter";
      add(kernels, "Conv2D" + backprop, new Form(2, false, target, BY_SIZES));
      add(kernels, "Conv2D" + backprop + "V2", new Form(2, false, target, !BY_SIZES));
      add(kernels, "Conv3D" + backprop, new Form(3, false, target, !BY_SIZES));
      add(kernels, "Conv3D" + backprop + "V2", new Form(3, false, target, BY_SIZES));
      add(kernels, "DepthwiseConv2dNative" + backprop, new Form(2, true, target, BY_SIZES));
    }
  }

  private static void add(Kernels kernels, String op, Form form) {
    kernels.add(op, shapes -> shape(shapes, form), setup -> prepare(setup, form));
  }

  private static void shape(ShapeContext shapes, Form form) {
    ConvolutionGeometry geometry = form.geometry(shapes.attrs());
    int rank = geometry.imageRank();
    Shape gradient = shapes.input(GRADIENT, rank);
    Shape other = shapes.input(1 - form.target, rank);
    Shape target = form.bySizes ? shapes.shapeValue(form.target) : shapes.input(form.target, rank);
    if (form.bySizes) {
      shapes.input(form.target, 1);
    }
    if (form.target == INPUT && form.spatial == 2 && !form.depthwise && target.rank() == 2) {
      // Only the height and the width are given.
      Shape channels = Shape.of(other.size(-2));
      target =
          gradient
              .slice(0, 1)
              .concat(geometry.channelsFirst() ? channels.concat(target) : target.concat(channels));
    }
    require(
        !target.hasRank() || target.rank() == rank,
        "Input %d must hold %d sizes, but holds %d.",
        form.target,
        rank,
        target.rank());
    target = target.hasRank() ? target : Shape.ofRank(rank);
    Shape output =
        form.target == INPUT ? geometry.output(target, other) : geometry.output(other, target);
    require(
        output.isCompatibleWith(gradient),
        "The gradient has shape %s, but the convolution's output has shape %s.",
        gradient,
        output);
    shapes.setOutput(
        0, form.target == INPUT && target.size(0) < 0 ? target.with(0, gradient.size(0)) : target);
  }

  private static Kernel prepare(KernelSetup setup, Form form) {
    ConvolutionGeometry geometry = form.geometry(setup.attrs());
    DType dtype = setup.outputType(0);
    var plans =
        new PlanCache<Plan>((target, other) -> {
          ConvolutionShape shape =
              form.target == INPUT ? geometry.shape(target, other) : geometry.shape(other, target);
          return new Plan(
              form.target == INPUT
                  ? Convolutions.inputGradient(shape)
                  : Convolutions.filterGradient(shape),
              BoundContraction.takes(dtype) ? null : new WideConvolution(shape, dtype));
        });
    return call -> {
      HostTensor other = call.input(1 - form.target);
      if (other.size() == 0
          || call.input(GRADIENT).size() == 0
          || call.outputShape(0).elementCount() == 0) {
        call.zeroedOutput(0);
        return;
      }
      HostTensor output = call.output(0);
      Plan plan = plans.get(output.shape(), other.shape());
      HostTensor gradient = ChannelsLast.read(call, geometry, call.input(GRADIENT));
      if (form.target == INPUT) {
        ChannelsLast.write(
            call, geometry, output, result -> compute(call, plan, INPUT, gradient, other, result));
      } else {
        compute(call, plan, FILTER, gradient, ChannelsLast.read(call, geometry, other), output);
      }
    };
  }

  private static void compute(
      KernelCall call,
      Plan plan,
      int target,
      HostTensor gradient,
      HostTensor other,
      HostTensor result) {
    WideConvolution wide = plan.wide;
    if (wide == null) {
      HostTensor sums = BoundContraction.room(call, result, DType.FLOAT32);
      plan.floats.run(
          call.workers(),
          BoundContraction.widen(call, gradient, DType.FLOAT32).floats(),
          BoundContraction.widen(call, other, DType.FLOAT32).floats(),
          sums.floats());
      BoundContraction.store(call, sums, result);
      return;
    }
    IntFunction<Object> scratch = TypedProduct.scratch(call, result.dtype());
    if (target == INPUT) {
      wide.inputGradient(call.workers(), scratch, gradient.array(), other.array(), result.array());
    } else {
      wide.filterGradient(call.workers(), scratch, gradient.array(), other.array(), result.array());
    }
  }
}
