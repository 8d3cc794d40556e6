package dev.millrace.kernel.math;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.BroadcastLoop;
import dev.millrace.simd.FloatChain;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The op that the compiler puts in place of several element-wise ops with results of one shape. */
public final class FusedElementwise implements Kernel {
  public static final String OP = "_FusedElementwise";

  private final FloatChain chain;
  private final int cost;

  /** For the latest shapes. It is immutable, so threads may race to replace it. */
  private @Nullable BroadcastLoop plan;

  private FusedElementwise(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    chain =
        FloatChain.decode(
            setup.inputCount(),
            attrs.getStrings("steps"),
            attrs.getInts("operands"),
            attrs.getInts("results"));
    cost = chain.cost();
  }

  static void register(Kernels kernels) {
    kernels.define(
        OP
            + " | inputs: Tin | outputs: Tout | Tin: list(type); Tout: list(type);"
            + " steps: list(string); operands: list(int); results: list(int); shape: shape",
        FusedElementwise::shape,
        FusedElementwise::new);
  }

  /** The attribute has the dimensions of the results that may be in no input. */
  private static void shape(ShapeContext shapes) {
    Shape shape = shapes.attrs().getShape("shape");
    for (int i = 0; i < shapes.inputCount(); i++) {
      shape = Dimensions.broadcast(shape, shapes.input(i));
    }
    for (int i = 0; i < shapes.outputCount(); i++) {
      shapes.setOutput(i, shape);
    }
  }

  /** Returns the attributes of a node that runs {@code chain} for results of this shape. */
  public static Attributes attributes(FloatChain chain, Shape shape) {
    List<String> steps = new ArrayList<>();
    for (FloatChain.Step step : chain.steps()) {
      steps.add(step.op().name());
    }
    List<DType> outputTypes = new ArrayList<>();
    for (int output : chain.outputs()) {
      boolean isBoolean = chain.steps().get(output - chain.inputCount()).op().givesBoolean();
      outputTypes.add(isBoolean ? DType.BOOL : DType.FLOAT32);
    }
    long[] least = shape.toArray();
    for (int i = 0; i < least.length; i++) {
      least[i] = least[i] == Shape.UNKNOWN ? 1 : least[i];
    }
    return Attributes.of("shape", Shape.of(least))
        .with("Tout", outputTypes)
        .with("steps", steps)
        .with("operands", chain.encode())
        .with("results", chain.outputs());
  }

  @Override
  public void run(KernelCall call) {
    HostTensor[] inputs = new HostTensor[chain.inputCount()];
    Object[] arrays = new Object[inputs.length + chain.outputs().size()];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = call.input(i);
      arrays[i] = inputs[i].array();
    }
    for (int i = inputs.length; i < arrays.length; i++) {
      arrays[i] = call.outputOverAny(i - inputs.length, inputs.length).array();
    }
    Shape shape = call.outputShape(0);
    if (shape.elementCount() == 0) {
      return;
    }
    BroadcastLoop loop = plan;
    if (loop == null || !loop.fits(inputs)) {
      loop = new BroadcastLoop(chain, inputs, shape);
      plan = loop;
    }
    loop.run(arrays, cost, call.workers());
  }
}
