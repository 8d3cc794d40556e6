package dev.millrace.kernel.math;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.simd.BroadcastLoop;
import dev.millrace.simd.FloatChain;
import dev.millrace.simd.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ops that the compiler puts in place of several element-wise ops: one with results of one
 * shape, and one that updates a variable in place, as the chain's first input and only output.
 */
public final class FusedElementwise {
  public static final String OP = "_FusedElementwise";
  public static final String UPDATE_OP = "_FusedUpdate";

  private static final String CHAIN_ATTRS =
      "Tin: list(type); steps: list(string); operands: list(int); results: list(int); shape: shape";

  private final FloatChain chain;
  private final Shape shape;
  private final int cost;

  /** For the latest shapes. It is immutable, so threads may race to replace it. */
  private @Nullable BroadcastLoop plan;

  private FusedElementwise(KernelSetup setup) {
    chain = chain(setup.attrs(), setup.inputCount());
    shape = setup.attrs().getShape("shape");
    cost = chain.cost();
  }

  static void register(Kernels kernels) {
    kernels.define(
        OP + " | inputs: Tin | outputs: Tout | Tout: list(type); " + CHAIN_ATTRS,
        FusedElementwise::shape,
        setup -> new FusedElementwise(setup)::compute);
    kernels
        .define(
            UPDATE_OP + " | variable: resource; inputs: Tin | | " + CHAIN_ATTRS + " | stateful",
            FusedElementwise::shape,
            setup -> new FusedElementwise(setup)::update)
        .borrowsInputs();
  }

  /** The attribute has the dimensions of the results that may be in no input. */
  private static void shape(ShapeContext shapes) {
    Shape shape = shapes.attrs().getShape("shape");
    for (int i = 0; i < shapes.inputCount(); i++) {
      if (shapes.inputType(i) != DType.RESOURCE) {
        shape = Dimensions.broadcast(shape, shapes.input(i));
      }
    }
    for (int i = 0; i < shapes.outputCount(); i++) {
      shapes.setOutput(i, shape);
    }
  }

  /** Returns the attributes of a node that runs {@code chain} for results of this shape. */
  public static Attributes attributes(FloatChain chain, Shape shape) {
    List<DType> outputTypes = new ArrayList<>();
    for (int output : chain.outputs()) {
      boolean isBoolean = chain.steps().get(output - chain.inputCount()).op().givesBoolean();
      outputTypes.add(isBoolean ? DType.BOOL : DType.FLOAT32);
    }
    return updateAttributes(chain, shape).with("Tout", outputTypes);
  }

  /** Returns the attributes of a node that runs {@code chain} on a variable of this shape. */
  public static Attributes updateAttributes(FloatChain chain, Shape shape) {
    List<String> steps = new ArrayList<>();
    for (FloatChain.Step step : chain.steps()) {
      steps.add(step.op().name());
    }
    long[] least = shape.toArray();
    for (int i = 0; i < least.length; i++) {
      least[i] = least[i] == Shape.UNKNOWN ? 1 : least[i];
    }
    return Attributes.of("shape", Shape.of(least))
        .with("steps", steps)
        .with("operands", chain.encode())
        .with("results", chain.outputs());
  }

  /** Returns the chain that a node with these attributes runs. */
  public static FloatChain chain(Attributes attrs, int inputCount) {
    return FloatChain.decode(
        inputCount, attrs.getStrings("steps"), attrs.getInts("operands"), attrs.getInts("results"));
  }

  private void compute(KernelCall call) {
    HostTensor[] inputs = inputs(call);
    Object[] arrays = new Object[inputs.length + chain.outputs().size()];
    for (int i = inputs.length; i < arrays.length; i++) {
      arrays[i] = call.outputOverAny(i - inputs.length, inputs.length).array();
    }
    run(inputs, arrays, call.outputShape(0), call.workers());
  }

  private void update(KernelCall call) {
    HostVariable variable = call.variable(0);
    variable.requireType(DType.FLOAT32);
    variable.update(value -> {
      if (!value.shape().equals(shape)) {
        throw invalid(
            "Variable '%s' has shape %s, but the update has shape %s.",
            variable.name(), value.shape(), shape);
      }
      HostTensor[] inputs = inputs(call);
      inputs[0] = value;
      Object[] arrays = new Object[inputs.length + 1];
      arrays[inputs.length] = value.array();
      run(inputs, arrays, shape, call.workers());
    });
  }

  private static HostTensor[] inputs(KernelCall call) {
    HostTensor[] inputs = new HostTensor[call.inputCount()];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = call.input(i);
    }
    return inputs;
  }

  /** The arrays of the outputs are at the end of {@code arrays} already. */
  private void run(HostTensor[] inputs, Object[] arrays, Shape result, Workers workers) {
    if (result.elementCount() == 0) {
      return;
    }
    for (int i = 0; i < inputs.length; i++) {
      arrays[i] = inputs[i].array();
    }
    BroadcastLoop loop = plan;
    if (loop == null || !loop.fits(inputs)) {
      loop = new BroadcastLoop(chain, inputs, result);
      plan = loop;
    }
    loop.run(arrays, cost, workers);
  }
}
