package dev.millrace.accelerator.lowering;

import dev.millrace.bridge.Bridge;
import dev.millrace.expr.Formula;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.StandardOps;
import dev.millrace.host.HostTensor;
import dev.millrace.ops.Chain;
import dev.millrace.ops.ElementFunction;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceKernel;
import dev.millrace.spi.DeviceOp;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Element-wise ops and the chains that the compiler forms of them, each as one generated kernel.
 */
final class Elementwise {
  /** The bytes of arguments that every device takes, less those of the walk. */
  private static final int ARGUMENT_BYTES = 1024 - 128;

  private static final int BYTES_PER_INPUT = 40;
  private static final int BYTES_PER_OUTPUT = 8;

  private static final FormulaKernel ADD_FLOATS = ofFloats("AddV2", 2);

  private final boolean hasDoubles;

  private Elementwise(boolean hasDoubles) {
    this.hasDoubles = hasDoubles;
  }

  static void register(KernelTable table, boolean hasDoubles) {
    var ops = new Elementwise(hasDoubles);
    for (String op : StandardOps.names()) {
      if (ElementFunction.isDefined(op) && !needsMissingFunction(op)) {
        table.addForAnyType(op, ops::single);
      }
    }
    table.addForAnyType(
        Chain.OP,
        (op, attrs) -> ops.kernel(Chain.of(attrs, op.inputTypes()).formula(), inputs -> inputs));
    table.addForAnyType("BiasAdd BiasAddV1", ops::biasAdd);
    table.addForAnyType("Select", (op, _) -> ops.select(op));
    table.addPlain("AddN", Elementwise::sum);
  }

  /** Tells whether an op calls a special function that devices lack, whatever its dtype. */
  private static boolean needsMissingFunction(String op) {
    Attributes floats = Attributes.NONE;
    for (String type : List.of("T", "Tout", "SrcT", "DstT")) {
      floats = floats.with(type, DType.FLOAT32);
    }
    ElementFunction function = ElementFunction.of(StandardOps.get(op), floats);
    return function.isWellTyped() && FormulaRenderer.render(function.formula(), true) == null;
  }

  /** Returns the kernel of a function that every device has for float32. */
  static FormulaKernel ofFloats(String function, int arity) {
    Formula formula = ElementFunction.of(function, DType.FLOAT32, arity).formula();
    return Objects.requireNonNull(FormulaRenderer.render(formula, false));
  }

  private @Nullable DeviceKernel single(DeviceOp op, Attributes attrs) {
    OpSignature signature = StandardOps.get(op.op());
    ElementFunction function = ElementFunction.of(signature, attrs);
    if (op.op().equals(ElementFunction.CAST) && !isPlainCast(function, attrs)) {
      return null;
    }
    Formula formula = function.formula();
    for (HostTensor parameter : ElementFunction.parameters(signature, attrs)) {
      formula = formula.withLastInput(parameter.floats()[0]);
    }
    DeviceKernel kernel = kernel(formula, inputs -> inputs);
    if (kernel == null || !ElementFunction.isLenient(attrs)) {
      return kernel;
    }
    DeviceKernel lenient =
        call -> {
          if (call.outputShape(0).rank() < call.inputShape(0).rank()) {
            call.setOutput(0, Bridge.tensor(HostTensor.scalar(op.op().equals("NotEqual"))));
          } else {
            kernel.run(call);
          }
        };
    return kernel.followsInputs() ? KernelTable.followingInputs(lenient) : lenient;
  }

  private static boolean isPlainCast(ElementFunction cast, Attributes attrs) {
    return !attrs.getBoolean("Truncate") && !cast.operandTypes().contains(cast.resultType());
  }

  private @Nullable DeviceKernel biasAdd(DeviceOp op, Attributes attrs) {
    int axis = attrs.has("data_format") && attrs.getString("data_format").equals("NCHW") ? 1 : -1;
    return kernel(
        ElementFunction.of("AddV2", op.inputTypes().getFirst(), 2).formula(),
        inputs -> List.of(inputs.get(0), along(inputs.get(1), axis, inputs.get(0))));
  }

  /** A vector of conditions picks whole rows. */
  private @Nullable DeviceKernel select(DeviceOp op) {
    return kernel(
        ElementFunction.select(op.inputTypes().getLast()).formula(),
        inputs ->
            inputs.get(0).shape().rank() != 1
                ? inputs
                : List.of(along(inputs.get(0), 0, inputs.get(1)), inputs.get(1), inputs.get(2)));
  }

  private static DeviceTensor along(DeviceTensor vector, int axis, DeviceTensor other) {
    long[] ones = new long[other.shape().rank()];
    Arrays.fill(ones, 1);
    return vector.reshape(Shape.of(ones).with(axis, vector.size()));
  }

  /**
   * Work on integers and booleans alone mostly steers shapes and loops, so it follows its inputs.
   */
  private @Nullable DeviceKernel kernel(
      Formula formula, UnaryOperator<List<DeviceTensor>> arrange) {
    List<DType> types = formula.operandTypes();
    boolean fits =
        formula.inputCount() * BYTES_PER_INPUT + formula.stored().size() * BYTES_PER_OUTPUT
            <= ARGUMENT_BYTES;
    FormulaKernel rendered =
        fits && types.stream().noneMatch(DType::isQuantized) && formula.isWellTyped()
            ? FormulaRenderer.render(formula, hasDoubles)
            : null;
    if (rendered == null) {
      return null;
    }
    DeviceKernel kernel =
        call -> {
          List<DeviceTensor> inputs = new ArrayList<>();
          for (int i = 0; i < call.inputCount(); i++) {
            inputs.add(call.input(i));
          }
          List<DeviceTensor> outputs = new ArrayList<>();
          for (int i = 0; i < call.outputCount(); i++) {
            outputs.add(call.output(i));
          }
          rendered.run(call, arrange.apply(inputs), outputs);
        };
    return types.stream().anyMatch(DType::isFloating)
        ? kernel
        : KernelTable.followingInputs(kernel);
  }

  private static void sum(DeviceCall call) {
    if (call.inputCount() == 1) {
      call.setOutput(0, call.input(0));
      return;
    }
    DeviceTensor sum = call.output(0);
    for (int i = 1; i < call.inputCount(); i++) {
      ADD_FLOATS.run(call, List.of(i == 1 ? call.input(0) : sum, call.input(i)), List.of(sum));
    }
  }
}
