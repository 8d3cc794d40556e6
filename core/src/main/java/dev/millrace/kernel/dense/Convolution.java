package dev.millrace.kernel.dense;

import dev.millrace.cpu.convolution.Convolutions;
import dev.millrace.cpu.convolution.WideConvolution;
import dev.millrace.cpu.product.Epilogue;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.ConstantCache;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.ops.ConvolutionGeometry;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Fusion;
import dev.millrace.types.DType;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Convolutions of one to three dimensions, depthwise ones included. */
final class Convolution implements Kernel {
  /** Has {@code wide} for a dtype that is not computed in float32. */
  private record Plan(
      ConvolutionShape shape, BoundContraction floats, @Nullable WideConvolution wide) {}

  private final ConvolutionGeometry geometry;
  private final FusedOutput fusion;
  private final PlanCache<Plan> plans;

  static void register(Kernels kernels) {
    add(kernels, "Conv", Convolution::anyRank);
    add(kernels, "Conv2D", attrs -> new ConvolutionGeometry(attrs, 2, false));
    add(kernels, "Conv3D", attrs -> ConvolutionGeometry.forward(attrs, 3, false));
    add(kernels, "DepthwiseConv2dNative", Convolution::depthwise);
    define(kernels, Fusion.CONVOLUTION, Convolution::anyRank);
    define(kernels, Fusion.DEPTHWISE, Convolution::depthwise);
  }

  private static void add(
      Kernels kernels, String op, Function<Attributes, ConvolutionGeometry> geometry) {
    kernels.add(
        op,
        shapes -> shape(shapes, geometry.apply(shapes.attrs())),
        setup -> new Convolution(setup, geometry.apply(setup.attrs()), FusedOutput.NONE));
  }

  private static void define(
      Kernels kernels, String op, Function<Attributes, ConvolutionGeometry> geometry) {
    FusedOutput.define(
        kernels,
        op,
        shapes -> shape(shapes, geometry.apply(shapes.attrs())),
        (setup, fusion) -> new Convolution(setup, geometry.apply(setup.attrs()), fusion));
  }

  private static ConvolutionGeometry anyRank(Attributes attrs) {
    return ConvolutionGeometry.forward(attrs, attrs.getLongs("strides").length - 2, false);
  }

  private static ConvolutionGeometry depthwise(Attributes attrs) {
    return new ConvolutionGeometry(attrs, 2, true);
  }

  private static void shape(ShapeContext shapes, ConvolutionGeometry geometry) {
    shapes.setOutput(
        0,
        geometry.output(
            shapes.input(0, geometry.imageRank()), shapes.input(1, geometry.filterRank())));
  }

  private Convolution(KernelSetup setup, ConvolutionGeometry geometry, FusedOutput fusion) {
    this.geometry = geometry;
    this.fusion = fusion;
    HostTensor constant = setup.constant(1);
    ConstantCache cache = setup.constants();
    DType dtype = setup.outputType(0);
    plans =
        new PlanCache<>((input, filter) -> {
          ConvolutionShape shape = geometry.shape(input, filter);
          return new Plan(
              shape,
              new BoundContraction(Convolutions.forward(shape, constant != null), constant, cache),
              BoundContraction.takes(dtype) ? null : new WideConvolution(shape, dtype));
        });
  }

  @Override
  public void run(KernelCall call) {
    HostTensor input = call.input(0);
    HostTensor filter = call.input(1);
    if (input.size() == 0 || filter.size() == 0 || call.outputShape(0).elementCount() == 0) {
      fusion.finish(call, call.zeroedOutput(0));
      return;
    }
    Plan plan = plans.get(input.shape(), filter.shape());
    HostTensor output =
        fusion.output(
            call, plan.shape.groups() == 1 && fusion.fitsRowsOf(call, plan.shape.outChannels()));
    HostTensor image = ChannelsLast.read(call, geometry, input);
    ChannelsLast.write(
        call, geometry, output, result -> convolve(call, plan, image, filter, result));
  }

  private void convolve(
      KernelCall call, Plan plan, HostTensor image, HostTensor filter, HostTensor result) {
    if (plan.wide != null) {
      plan.wide.forward(
          call.workers(),
          TypedProduct.scratch(call, result.dtype()),
          image.array(),
          filter.array(),
          result.array());
      return;
    }
    boolean inOnePass = fusion.fitsRowsOf(call, plan.shape.outChannels());
    plan.floats.run(call, image, filter, result, inOnePass ? fusion.epilogue(call) : Epilogue.NONE);
    if (!inOnePass) {
      fusion.finish(call, result);
    }
  }
}
