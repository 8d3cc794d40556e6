package dev.millrace.kernel.dense;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.ConstantCache;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.ConvolutionPair;
import dev.millrace.simd.ConvolutionShape;
import dev.millrace.simd.Epilogue;
import dev.millrace.simd.Weights;
import dev.millrace.types.Shape;
import java.util.List;

/**
 * A fused convolution and the fused depthwise one that reads it, in one step (see {@link
 * ConvolutionPair}). Neither has a residual. The second's attributes have a prefix.
 */
public final class PairedConvolutions implements Kernel {
  /** The name of the op. */
  public static final String OP = "_PairedConvolutions";

  private static final String SECOND = "depthwise_";
  private static final List<String> STAGE_ATTRS =
      List.of("strides", "padding", "explicit_paddings", "dilations", Fusion.ACTIVATION);

  private record Plan(ConvolutionPair pair, BoundContraction filter) {}

  private final Attributes attrs;
  private final Epilogue firstActivation;
  private final Epilogue secondActivation;
  private final PlanCache<Plan> plans;

  static void register(Kernels kernels) {
    String stage = Convolution.FUSED_ATTRS + "; activation: string";
    kernels.define(
        OP
            + " | x: float32; filter: float32; bias: float32; depthwise_filter: float32;"
            + " depthwise_bias: float32 | output: float32 | filter_shape: shape; "
            + stage
            + "; "
            + SECOND
            + stage.replace("; ", "; " + SECOND),
        PairedConvolutions::shape,
        PairedConvolutions::new);
  }

  /** Joins the attributes of the two fused ops, and the shape of the first's filter. */
  public static Attributes attributes(Attributes first, Shape filter, Attributes second) {
    Attributes joined = Attributes.of("filter_shape", filter);
    for (String name : STAGE_ATTRS) {
      joined = joined.with(name, first.get(name)).with(SECOND + name, second.get(name));
    }
    return joined;
  }

  /** Tells whether the op is quicker than its two parts, on known shapes that are not empty. */
  public static boolean isWorthWhile(Attributes attrs, Shape input, Shape depthwiseFilter) {
    return ConvolutionPair.isWorthWhile(
        firstShape(attrs, input), secondShape(attrs, input, depthwiseFilter));
  }

  /** Returns the shape of the image between the two convolutions. */
  public static Shape between(Attributes attrs, Shape input) {
    return first(attrs).output(input, filterShape(attrs));
  }

  private static Shape filterShape(Attributes attrs) {
    return attrs.getShape("filter_shape").merge(Shape.ofRank(4));
  }

  private static ConvolutionGeometry first(Attributes attrs) {
    return new ConvolutionGeometry(attrs, 2, false);
  }

  private static ConvolutionGeometry second(Attributes attrs) {
    Attributes own = Attributes.NONE;
    for (String name : STAGE_ATTRS) {
      own = own.with(name, attrs.get(SECOND + name));
    }
    return new ConvolutionGeometry(own, 2, true);
  }

  private static ConvolutionShape firstShape(Attributes attrs, Shape input) {
    return first(attrs).shape(input, filterShape(attrs));
  }

  private static ConvolutionShape secondShape(Attributes attrs, Shape input, Shape filter) {
    return second(attrs).shape(between(attrs, input), filter);
  }

  private static void shape(ShapeContext shapes) {
    Attributes attrs = shapes.attrs();
    require(filterShape(attrs).elementCount() > 0, "filter_shape must be known, and not empty.");
    shapes.input(1).merge(filterShape(attrs));
    shapes.setOutput(
        0, second(attrs).output(between(attrs, shapes.input(0, 4)), shapes.input(3, 4)));
  }

  private PairedConvolutions(KernelSetup setup) {
    attrs = setup.attrs();
    firstActivation = Fusion.activation(attrs.getString(Fusion.ACTIVATION), OP);
    secondActivation = Fusion.activation(attrs.getString(SECOND + Fusion.ACTIVATION), OP);
    HostTensor constant = setup.constant(1);
    ConstantCache cache = setup.constants();
    plans =
        new PlanCache<>((input, depthwiseFilter) -> {
          ConvolutionPair pair = pair(input, depthwiseFilter);
          return new Plan(pair, new BoundContraction(pair.packer(), constant, cache));
        });
  }

  private ConvolutionPair pair(Shape input, Shape depthwiseFilter) {
    require(
        between(attrs, input).elementCount() > 0 && depthwiseFilter.elementCount() > 0,
        "The convolutions of %s must not be empty.",
        OP);
    ConvolutionShape first = firstShape(attrs, input);
    ConvolutionShape second = secondShape(attrs, input, depthwiseFilter);
    require(ConvolutionPair.isPossible(first, second), "These convolutions cannot be paired.");
    return new ConvolutionPair(first, second);
  }

  @Override
  public void run(KernelCall call) {
    Plan plan = plans.get(call.input(0).shape(), call.input(3).shape());
    int channels = call.input(1).dim(-1);
    plan.pair.run(
        call.workers(),
        call.input(0).floats(),
        new ConvolutionPair.Stage(
            plan.filter.weights(call.workers(), call.input(1)),
            withBias(firstActivation, call.input(2), channels)),
        new ConvolutionPair.Stage(
            Weights.of(call.input(3).floats()),
            withBias(secondActivation, call.input(4), channels)),
        call.output(0).floats());
  }

  private static Epilogue withBias(Epilogue activation, HostTensor bias, int channels) {
    if (bias.size() == 0) {
      return activation;
    }
    require(bias.size() == channels, "A bias must be empty, or have a value for each channel.");
    return new Epilogue(
        bias.floats(), null, activation.low(), activation.high(), activation.activation());
  }
}
