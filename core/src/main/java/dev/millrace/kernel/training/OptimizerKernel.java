package dev.millrace.kernel.training;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.OpSignature;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.kernel.Dimensions;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.simd.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Checks the inputs of an optimizer op and applies its {@link Update}, atomically and in place. */
final class OptimizerKernel implements Kernel {
  private final OptimizerInputs roles;
  private final Update update;
  private final @Nullable FloatUpdate floats;
  private final boolean returnsReference;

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
    update = new Update(roles, setup.attrs());
    rule.accept(update);
    boolean single = setup.inputType(roles.gradient()) == DType.FLOAT32;
    floats = single ? new FloatUpdate(update, roles.gradient()) : null;
    returnsReference = setup.outputCount() > 0;
  }

  @Override
  public void run(KernelCall call) {
    for (Update.Limit limit : update.limits()) {
      double value = call.input(limit.input()).asDouble();
      if (!limit.holds().test(value)) {
        throw invalid("'%s' is %s, but must be %s.", limit.name(), value, limit.expected());
      }
    }
    List<HostVariable> variables =
        IntStream.range(0, roles.variables()).mapToObj(call::variable).toList();
    HostVariable.update(variables, values -> apply(call, values));
    if (returnsReference) {
      call.setOutput(0, call.input(0));
    }
  }

  private void apply(KernelCall call, List<HostTensor> values) {
    HostTensor[] inputs = new HostTensor[call.inputCount()];
    Arrays.setAll(inputs, i -> i < values.size() ? values.get(i) : call.input(i));
    check(values, inputs[roles.gradient()]);
    Evaluation fast = floats == null ? null : floats.bind(inputs);
    Evaluation evaluation =
        fast != null ? fast : new WideEvaluation(update, inputs, roles.gradient());
    long cost = fast != null ? 2L * values.size() : update.values().size();
    if (roles.isSparse()) {
      applyToRows(call.workers(), evaluation, cost, inputs[0], inputs[roles.indices()].toLongs());
    } else {
      call.workers()
          .forRanges(inputs[0].size(), cost, (from, to) -> evaluation.apply(from, from, to - from));
    }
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
