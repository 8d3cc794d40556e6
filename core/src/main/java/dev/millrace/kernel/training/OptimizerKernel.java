package dev.millrace.kernel.training;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.graph.OpSignature;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.ops.Dimensions;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Checks the inputs of an optimizer op and applies its {@link Update}, atomically. */
final class OptimizerKernel implements Kernel {
  private final OptimizerInputs roles;
  private final Compiled general;

  /** For FTRL, the update where its power is -0.5. */
  private final @Nullable Compiled withSquareRoot;

  private final boolean returnsReference;

  /** An update as one loop, and for each of the loop's operands the op's input. */
  private static final class Compiled {
    final List<Update.Limit> limits;
    final int[] operands;
    final Loops loops;
    final int uniform;
    final @Nullable ResidentUpdate onDevice;

    Compiled(
        KernelSetup setup, OptimizerInputs roles, Consumer<Update> rule, boolean takesSquareRoot) {
      List<DType> types =
          IntStream.range(0, setup.inputCount())
              .mapToObj(i -> setup.inputType(i < roles.variables() ? roles.gradient() : i))
              .toList();
      var update = new Update(roles, setup.attrs(), types, takesSquareRoot);
      rule.accept(update);
      limits = update.limits();
      operands = update.operands();
      loops = Loops.of(update.formula(setup.signature().name()));
      uniform =
          IntStream.range(0, operands.length)
              .map(i -> roles.isScalar(operands[i]) ? 1 << i : 0)
              .sum();
      onDevice = ResidentUpdate.of(setup, roles, update);
    }
  }

  /** Updates some elements of the variables from as many of the gradient. */
  private interface Evaluation {
    void apply(int variableAt, int gradientAt, int count);
  }

  static void shape(ShapeContext shapes, OpSignature signature) {
    OptimizerInputs roles = OptimizerInputs.of(signature);
    for (int i = 0; i < shapes.inputCount(); i++) {
      if (roles.isScalar(i) && shapes.input(i).rank() > 0) {
        throw invalid(
            "'%s' must be a scalar, but has shape %s.", roles.names().get(i), shapes.input(i));
      }
    }
    if (roles.isSparse()) {
      Dimensions.merge(
          shapes.input(roles.indices(), 1).size(0),
          shapes.inputOfRankAtLeast(roles.gradient(), 1).size(0),
          "The numbers of indices and of rows in the gradient");
    }
    if (shapes.outputCount() > 0) {
      ShapeRule.UNCHANGED.apply(shapes);
    }
  }

  OptimizerKernel(KernelSetup setup, Consumer<Update> rule) {
    roles = OptimizerInputs.of(setup.signature());
    general = new Compiled(setup, roles, rule, false);
    withSquareRoot =
        roles.index(OptimizerInputs.POWER) < 0 ? null : new Compiled(setup, roles, rule, true);
    returnsReference = setup.outputCount() > 0;
  }

  @Override
  public void run(KernelCall call) {
    for (Update.Limit limit : general.limits) {
      double value = call.input(limit.input()).asDouble();
      if (!limit.holds().test(value)) {
        throw invalid("'%s' is %s, but must be %s.", limit.name(), value, limit.expected());
      }
    }
    List<HostVariable> variables =
        IntStream.range(0, roles.variables()).mapToObj(call::variable).toList();
    Compiled update =
        withSquareRoot != null && call.input(roles.index(OptimizerInputs.POWER)).asDouble() == -0.5
            ? withSquareRoot
            : general;
    ResidentUpdate onDevice = update.onDevice;
    if (onDevice != null && onDevice.accepts(call)) {
      HostVariable.replace(
          variables,
          values -> {
            check(Arrays.asList(values), call.input(roles.gradient()));
            onDevice.apply(call, values);
          });
    } else {
      HostVariable.update(variables, values -> apply(call, update, values));
    }
    if (returnsReference) {
      call.setOutput(0, call.input(0));
    }
  }

  private void apply(KernelCall call, Compiled update, List<HostTensor> values) {
    HostTensor[] inputs = new HostTensor[call.inputCount()];
    Arrays.setAll(inputs, i -> i < values.size() ? values.get(i) : call.input(i));
    check(values, inputs[roles.gradient()]);
    Evaluation evaluation = bind(update, inputs);
    long cost = 2L * values.size();
    if (roles.isSparse()) {
      applyToRows(call.workers(), evaluation, cost, inputs[0], inputs[roles.indices()].toLongs());
    } else {
      call.workers()
          .forRanges(inputs[0].size(), cost, (from, to) -> evaluation.apply(from, from, to - from));
    }
  }

  /** Takes the op's inputs, with each variable's value in the place of its handle. */
  private Evaluation bind(Compiled update, HostTensor[] inputs) {
    Loop loop = update.loops.get(update.uniform);
    int[] operands = update.operands;
    Object[] arrays = new Object[operands.length];
    Arrays.setAll(arrays, i -> inputs[operands[i]].array());
    return (variableAt, gradientAt, count) -> {
      int[] offsets = new int[arrays.length];
      for (int i = 0; i < offsets.length; i++) {
        offsets[i] =
            operands[i] == roles.gradient()
                ? gradientAt
                : operands[i] < roles.variables() ? variableAt : 0;
      }
      loop.run(arrays, offsets, count);
    };
  }

  private void check(List<HostTensor> values, HostTensor gradient) {
    Shape shape = values.getFirst().shape();
    for (int i = 0; i < values.size(); i++) {
      if (values.get(i).dtype() != gradient.dtype() || !values.get(i).shape().equals(shape)) {
        throw invalid(
            "Variable '%s' holds %s, but must hold %s%s.",
            roles.names().get(i), values.get(i), gradient.dtype(), shape);
      }
    }
    boolean byRows = roles.isSparse() && shape.rank() > 0;
    if (!gradient.shape().equals(byRows ? shape.with(0, gradient.dim(0)) : shape)) {
      throw invalid(
          "A gradient of shape %s does not fit a variable of shape %s.", gradient.shape(), shape);
    }
  }

  /** Each thread owns some of the variable's rows, so a row named twice is updated in order. */
  private static void applyToRows(
      Workers workers, Evaluation evaluation, long cost, HostTensor variable, long[] rows) {
    for (long row : rows) {
      if (row < 0 || row >= variable.dim(0)) {
        throw invalid("Index %d is not a row of a variable of shape %s.", row, variable.shape());
      }
    }
    int width = Dimensions.product(variable.shape(), 1, variable.rank());
    int owners = workers.threads();
    workers.forRanges(
        owners,
        cost * rows.length * width / owners,
        (from, to) -> {
          for (int i = 0; i < rows.length; i++) {
            int owner = (int) rows[i] % owners;
            if (owner >= from && owner < to) {
              evaluation.apply((int) rows[i] * width, i * width, width);
            }
          }
        });
  }
}
