package dev.millrace.kernel.state;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelFactory;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.array.Gather;
import dev.millrace.kernel.array.GatherNd;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.state.ResidentVariables.Gatherer;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Ops that look at a variable without changing it. */
final class VariableReads {
  private VariableReads() {}

  static void register(Kernels kernels) {
    add(
        kernels,
        "ReadVariableOp",
        shapes -> shapes.setOutput(0, shapes.contentShape(0)),
        VariableReads::read);
    add(kernels, "VarIsInitializedOp", ShapeRule.SCALAR, _ -> VariableReads::isInitialized);
    add(kernels, "IsVariableInitialized", ShapeRule.SCALAR, _ -> VariableReads::isInitialized);
    add(
        kernels,
        "VariableShape",
        shapes -> shapes.setOutput(0, Shape.of(shapes.contentShape(0).rank())),
        _ -> VariableReads::shape);
    add(kernels, "ResourceGather", VariableReads::gatherRule, VariableReads::gather);
    add(
        kernels,
        "ResourceGatherNd",
        shapes -> shapes.setOutput(0, GatherNd.shape(shapes.contentShape(0), shapes.input(1))),
        VariableReads::gatherNd);
    // A read never copies here, so there is nothing to turn off.
    add(kernels, "DisableCopyOnRead", ShapeRule.UNKNOWN, _ -> _ -> {});
  }

  private static void add(Kernels kernels, String op, ShapeRule rule, KernelFactory factory) {
    kernels.add(op, rule, factory).borrowsInputs();
  }

  /** Returns the variable behind the first input, which must hold a value of this dtype. */
  static HostVariable variable(KernelCall call, DType dtype) {
    HostVariable variable = call.variable(0);
    variable.requireType(dtype);
    return variable;
  }

  private static Kernel read(KernelSetup setup) {
    DType dtype = setup.outputType(0);
    return call -> call.setOutput(0, variable(call, dtype).read());
  }

  private static void isInitialized(KernelCall call) {
    call.output(0).booleans()[0] =
        call.input(0).asHandle().peek() instanceof HostVariable variable
            && variable.isInitialized();
  }

  private static void shape(KernelCall call) {
    Shape shape = call.variable(0).shape();
    Indices.store(shape.toArray(), call.output(0, Shape.of(shape.rank())));
  }

  private static void gatherRule(ShapeContext shapes) {
    int batchDims = shapes.attrs().getInt("batch_dims");
    shapes.setOutput(0, gathered(shapes.contentShape(0), shapes.input(1), batchDims));
  }

  private static Shape gathered(Shape params, Shape indices, int batchDims) {
    require(batchDims >= 0, "batch_dims must not be negative, but is %d.", batchDims);
    return Gather.shape(params, indices, batchDims, batchDims);
  }

  private static Kernel gather(KernelSetup setup) {
    DType dtype = setup.outputType(0);
    int batchDims = setup.attrs().getInt("batch_dims");
    Gatherer onDevice = ResidentVariables.gatherer(setup, dtype, setup.inputType(1), batchDims);
    return call ->
        variable(call, dtype)
            .inspect(params -> {
              HostTensor indices = call.input(1);
              // Of a table in the heap, it is cheaper to upload the rows than the whole.
              if (onDevice != null && params.resident() != null) {
                call.setOutput(0, onDevice.gather(call, params, indices));
                return;
              }
              HostTensor output =
                  call.output(0, gathered(params.shape(), indices.shape(), batchDims));
              Gather.gather(params, indices, batchDims, batchDims, output, call.workers());
            });
  }

  private static Kernel gatherNd(KernelSetup setup) {
    DType dtype = setup.outputType(0);
    return call ->
        variable(call, dtype)
            .inspect(params -> {
              HostTensor indices = call.input(1);
              HostTensor output = call.output(0, GatherNd.shape(params.shape(), indices.shape()));
              GatherNd.gather(params, indices, false, output, call.workers());
            });
  }
}
