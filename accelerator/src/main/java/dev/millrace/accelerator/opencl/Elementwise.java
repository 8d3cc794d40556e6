package dev.millrace.accelerator.opencl;

import static dev.millrace.accelerator.opencl.Rearrangements.unlessEmpty;

import dev.millrace.graph.Attributes;
import dev.millrace.host.HostTensor;
import dev.millrace.internal.Bridge;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.math.FloatOps;
import dev.millrace.simd.FloatOp;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** Single element-wise ops, with broadcasting. */
final class Elementwise {
  private static final Programs.Source SOURCE = Functions.source("", "elementwise.cl");
  private static final int MOST_OPERANDS = 3;

  // The kinds of operand in elementwise.cl.
  private static final int FLOATS = 0;
  private static final int BOOLEANS = 1;
  private static final int PARAMETER = 2;

  private Elementwise() {}

  static void register(KernelTable table) {
    FloatOps.byOp()
        .forEach((op, function) -> add(table, op, attrs -> plain(function.name(), attrs)));
    Functions.MORE_OPS.forEach(op -> add(table, op, attrs -> plain(op, attrs)));
    add(table, "Equal", attrs -> comparison(FloatOp.EQUAL, attrs));
    add(table, "NotEqual", attrs -> comparison(FloatOp.NOT_EQUAL, attrs));
    add(table, "BiasAdd", Elementwise::biasAdd);
    add(table, "Select", _ -> Elementwise::select);
    add(table, "AddN", _ -> Elementwise::sum);
  }

  /** Logic on booleans alone mostly steers loops, so it stays where the loops run. */
  private static void add(
      KernelTable table, String op, Function<Attributes, DeviceKernel> factory) {
    if (!op.startsWith("Logical")) {
      table.addForAnyType(
          op, (use, attrs) -> isOnFloats(use) ? unlessEmpty(factory.apply(attrs)) : null);
    }
  }

  private static boolean isOnFloats(DeviceOp op) {
    return op.inputTypes().getLast() == DType.FLOAT32;
  }

  private static DeviceKernel plain(String function, Attributes attrs) {
    int number = Functions.number(function);
    float parameter = attrs.has("alpha") ? attrs.getFloat("alpha") : 0;
    return call -> apply(call, number, inputs(call), parameter, call.output(0));
  }

  private static List<DeviceTensor> inputs(DeviceCall call) {
    List<DeviceTensor> inputs = new ArrayList<>();
    for (int i = 0; i < call.inputCount(); i++) {
      inputs.add(call.input(i));
    }
    return inputs;
  }

  /** Shapes that do not broadcast may be allowed, and then give a single answer. */
  private static DeviceKernel comparison(FloatOp function, Attributes attrs) {
    DeviceKernel kernel = plain(function.name(), attrs);
    return call -> {
      if (call.outputShape(0).rank() < call.inputShape(0).rank()) {
        call.setOutput(0, Bridge.tensor(HostTensor.scalar(function == FloatOp.NOT_EQUAL)));
      } else {
        kernel.run(call);
      }
    };
  }

  private static DeviceKernel biasAdd(Attributes attrs) {
    int axis = attrs.getString("data_format").equals("NCHW") ? 1 : -1;
    return call -> {
      DeviceTensor bias = along(call.input(1), axis, call.inputShape(0).rank());
      apply(call, FloatOp.ADD, List.of(call.input(0), bias), call.output(0));
    };
  }

  /** A vector of conditions picks whole rows. */
  private static void select(DeviceCall call) {
    List<DeviceTensor> inputs = inputs(call);
    if (call.inputShape(0).rank() == 1) {
      inputs.set(0, along(call.input(0), 0, call.outputShape(0).rank()));
    }
    apply(call, FloatOp.SELECT, inputs, call.output(0));
  }

  private static DeviceTensor along(DeviceTensor vector, int axis, int rank) {
    long[] ones = new long[rank];
    Arrays.fill(ones, 1);
    return vector.reshape(Shape.of(ones).with(axis, vector.size()));
  }

  private static void sum(DeviceCall call) {
    if (call.inputCount() == 1) {
      call.setOutput(0, call.input(0));
      return;
    }
    DeviceTensor sum = call.output(0);
    for (int i = 1; i < call.inputCount(); i++) {
      apply(call, FloatOp.ADD, List.of(i == 1 ? call.input(0) : sum, call.input(i)), sum);
    }
  }

  /** Fills {@code output}, which may be one of the operands. */
  static void apply(
      DeviceCall call, FloatOp function, List<DeviceTensor> operands, DeviceTensor output) {
    apply(call, Functions.number(function.name()), operands, 0, output);
  }

  /** The operands beyond those that are given are the parameter. */
  private static void apply(
      DeviceCall call,
      int function,
      List<DeviceTensor> operands,
      float parameter,
      DeviceTensor output) {
    var tensors = new DeviceTensor[MOST_OPERANDS + 1];
    int[] kinds = new int[tensors.length];
    int[][] strides = new int[tensors.length][];
    for (int i = 0; i < tensors.length; i++) {
      tensors[i] = i < operands.size() ? operands.get(i) : output;
      boolean isParameter = i >= operands.size() && i < MOST_OPERANDS;
      kinds[i] = isParameter ? PARAMETER : tensors[i].dtype() == DType.BOOL ? BOOLEANS : FLOATS;
      strides[i] = Dimensions.broadcastStrides(tensors[i].shape(), output.shape().rank());
    }
    new Walk(output.shape().dims(), strides)
        .run((count, sizes, steps) ->
            CommandQueue.of(call)
                .launch(SOURCE, "elementwise")
                .with(count, sizes, function, kinds, parameter)
                .with(tensors[0], steps[0], tensors[1], steps[1])
                .with(tensors[2], steps[2], output, steps[3])
                .runItems(count));
  }
}
