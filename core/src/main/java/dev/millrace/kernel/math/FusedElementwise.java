package dev.millrace.kernel.math;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cpu.loops.BroadcastLoop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.Offloader;
import dev.millrace.kernel.Offloader.Input;
import dev.millrace.kernel.Offloader.PureOp;
import dev.millrace.ops.Chain;
import dev.millrace.ops.Dimensions;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The kernels of the two ops that run a {@link Chain}. */
final class FusedElementwise {
  private final Chain chain;
  private final Loops loops;
  private final Shape shape;

  /** For the latest shapes. It is immutable, so threads may race to replace it. */
  private @Nullable BroadcastLoop plan;

  private FusedElementwise(KernelSetup setup) {
    chain = Chain.of(setup.attrs(), setup.signature().inputTypes(setup.attrs()));
    shape = setup.attrs().getShape(Chain.SHAPE);
    loops = Loops.of(chain);
  }

  static void register(Kernels kernels) {
    kernels.define(
        Chain.SIGNATURE, FusedElementwise::shape, setup -> new FusedElementwise(setup)::compute);
    kernels
        .define(
            Chain.UPDATE_SIGNATURE,
            FusedElementwise::shape,
            setup -> new FusedElementwise(setup).updater(setup))
        .borrowsInputs();
  }

  /** The attribute has the dimensions of the results that may be in no input. */
  private static void shape(ShapeContext shapes) {
    Shape shape = shapes.attrs().getShape(Chain.SHAPE);
    for (int i = 0; i < shapes.inputCount(); i++) {
      if (shapes.inputType(i) != DType.RESOURCE) {
        shape = Dimensions.broadcast(shape, shapes.input(i));
      }
    }
    for (int i = 0; i < shapes.outputCount(); i++) {
      shapes.setOutput(i, shape);
    }
  }

  private void compute(KernelCall call) {
    HostTensor[] inputs = inputs(call);
    Object[] arrays = new Object[inputs.length + chain.outputs().size()];
    for (int i = inputs.length; i < arrays.length; i++) {
      arrays[i] = call.outputOverAny(i - inputs.length, inputs.length).array();
    }
    run(inputs, arrays, call.outputShape(0), call.workers());
  }

  private Kernel updater(KernelSetup setup) {
    Offloader offloader = setup.offloader();
    DType dtype = chain.inputTypes().getFirst();
    if (offloader == null || !dtype.isFloating()) {
      return this::update;
    }
    List<Input> inputs = new ArrayList<>(List.of(Input.varying(dtype)));
    for (int i = 1; i < setup.inputCount(); i++) {
      inputs.add(Input.of(setup, i));
    }
    PureOp onDevice = offloader.prepare(Chain.OP, chain.attributes(shape), inputs);
    return onDevice == null
        ? this::update
        : call -> variable(call).replace(value -> onDevice.run(call, inputs(call, value))[0]);
  }

  private void update(KernelCall call) {
    variable(call)
        .update(value -> {
          HostTensor[] inputs = inputs(call, value);
          Object[] arrays = new Object[inputs.length + 1];
          arrays[inputs.length] = value.array();
          run(inputs, arrays, shape, call.workers());
        });
  }

  private HostVariable variable(KernelCall call) {
    HostVariable variable = call.variable(0);
    variable.requireType(chain.inputTypes().getFirst());
    return variable;
  }

  /** Returns the inputs of an update, with the variable's value in the place of its handle. */
  private HostTensor[] inputs(KernelCall call, HostTensor value) {
    if (!value.shape().equals(shape)) {
      throw invalid(
          "Variable '%s' has shape %s, but the update has shape %s.",
          call.variable(0).name(), value.shape(), shape);
    }
    HostTensor[] inputs = inputs(call);
    inputs[0] = value;
    return inputs;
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
      loop = new BroadcastLoop(loops, inputs, result);
      plan = loop;
    }
    loop.run(arrays, workers);
  }
}
