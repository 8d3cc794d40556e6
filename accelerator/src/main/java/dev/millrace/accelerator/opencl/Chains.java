package dev.millrace.accelerator.opencl;

import dev.millrace.graph.Attributes;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.math.FusedElementwise;
import dev.millrace.simd.FloatChain;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The chains of element-wise ops that the compiler forms, each as one generated kernel. */
final class Chains {
  /** The bytes of arguments that every device takes, less those of the walk. */
  private static final int ARGUMENT_BYTES = 1024 - 96;

  private static final int BYTES_PER_INPUT = 40;
  private static final int BYTES_PER_OUTPUT = 8;

  private Chains() {}

  static void register(KernelTable table) {
    table.addForAnyType(FusedElementwise.OP, Chains::prepare);
  }

  private static @Nullable DeviceKernel prepare(DeviceOp op, Attributes attrs) {
    int inputs = op.inputTypes().size();
    boolean fits =
        inputs * BYTES_PER_INPUT + op.outputTypes().size() * BYTES_PER_OUTPUT <= ARGUMENT_BYTES;
    if (!fits
        || !(op.inputTypes().contains(DType.FLOAT32) || op.outputTypes().contains(DType.FLOAT32))) {
      return null;
    }
    Programs.Source source =
        Functions.source(definitions(op, FusedElementwise.chain(attrs, inputs)), "chain.cl");
    return call -> run(call, source);
  }

  private static String definitions(DeviceOp op, FloatChain chain) {
    var buffers = new StringBuilder("#define BUFFERS");
    var walks = new StringBuilder("#define WALKS");
    var steps = new StringBuilder("#define STEPS");
    int value = 0;
    for (DType type : op.inputTypes()) {
      buffers.append(use("INPUT", value, element(type)));
      walks.append(use("WALK", value));
      steps.append(use("LOAD", value++));
    }
    for (FloatChain.Step step : chain.steps()) {
      List<Integer> operands = step.operands();
      int second = operands.get(Math.min(1, operands.size() - 1));
      String function = Functions.symbol(step.op().name());
      steps.append(use("STEP", value++, function, operands.getFirst(), second, operands.getLast()));
    }
    for (int i = 0; i < chain.outputs().size(); i++) {
      buffers.append(use("OUTPUT", chain.outputs().get(i), element(op.outputTypes().get(i))));
      steps.append(use("STORE", chain.outputs().get(i)));
    }
    return buffers + "\n" + walks + "\n" + steps + "\n";
  }

  private static String element(DType type) {
    return type == DType.BOOL ? "uchar" : "float";
  }

  private static String use(String macro, Object... arguments) {
    List<String> texts = List.of(arguments).stream().map(Object::toString).toList();
    return " " + macro + "(" + String.join(", ", texts) + ")";
  }

  private static void run(DeviceCall call, Programs.Source source) {
    Shape shape = call.outputShape(0);
    List<DeviceTensor> buffers = new ArrayList<>();
    int[][] strides = new int[1 + call.inputCount()][];
    strides[0] = Dimensions.broadcastStrides(shape, shape.rank());
    for (int i = 0; i < call.inputCount(); i++) {
      buffers.add(call.input(i));
      strides[1 + i] = Dimensions.broadcastStrides(call.inputShape(i), shape.rank());
    }
    for (int i = 0; i < call.outputCount(); i++) {
      buffers.add(call.output(i));
    }
    new Walk(shape.dims(), strides)
        .run((count, sizes, steps) ->
            CommandQueue.of(call)
                .launch(source, "chain")
                .with(count, sizes, List.of(steps), buffers)
                .runItems(count));
  }
}
