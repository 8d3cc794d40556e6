package dev.millrace.kernel.state;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.host.HostVariable;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelFactory;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.Offloader;
import dev.millrace.kernel.Offloader.PureOp;
import dev.millrace.kernel.OpKernel;
import dev.millrace.kernel.array.Combiner;
import dev.millrace.kernel.array.Scatter;
import dev.millrace.kernel.array.index.Indices;
import dev.millrace.kernel.array.index.SliceSpec;
import dev.millrace.kernel.state.ResidentVariables.Scatterer;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.List;
import java.util.function.Function;

/**
 * Ops that change a variable. Each has a form that takes a resource, and one that takes a reference
 * and passes it on. Shapes are checked against the variable itself, under its lock.
 */
final class VariableUpdates {
  /** Changes a variable, unless a check fails. */
  private interface Update {
    void apply(HostVariable variable, KernelCall call);
  }

  private VariableUpdates() {}

  static void register(Kernels kernels) {
    kernels.add("AssignVariableOp", ShapeRule.UNKNOWN, VariableUpdates::assign).borrowsInputs();
    kernels.add("Assign", VariableUpdates::assignRule, VariableUpdates::assign).borrowsInputs();
    for (Combiner combiner : List.of(Combiner.ADD, Combiner.SUB)) {
      String op = combiner.op("Assign");
      add(kernels, op, setup -> accumulate(combiner, setup));
      add(kernels, op + "VariableOp", setup -> accumulate(combiner, setup))
          .only("dtype", DType::isNumeric);
    }
    for (Combiner combiner : Combiner.values()) {
      add(kernels, combiner.op("Scatter"), setup -> rows(combiner, setup))
          .only("T", combiner::supports);
      add(kernels, combiner.op("ResourceScatter"), setup -> rows(combiner, setup))
          .only("dtype", combiner::supports);
    }
    for (String prefix : List.of("", "Resource")) {
      for (Combiner combiner : Scatter.ND_COMBINERS) {
        add(kernels, combiner.op(prefix + "ScatterNd"), setup -> slices(combiner, setup.attrs()))
            .only("T", combiner::supports);
      }
      add(kernels, prefix + "StridedSliceAssign", setup -> stridedSlice(setup.attrs()));
      kernels
          .add(prefix + "CountUpTo", ShapeRule.SCALAR, VariableUpdates::countUpTo)
          .borrowsInputs();
    }
  }

  /** Adds an op whose first input is the variable, and whose last holds the new values. */
  @CanIgnoreReturnValue
  private static OpKernel add(Kernels kernels, String op, Function<KernelSetup, Update> prepare) {
    KernelFactory factory =
        setup -> {
          Update update = prepare.apply(setup);
          DType dtype = setup.inputType(setup.inputCount() - 1);
          return call -> {
            update.apply(VariableReads.variable(call, dtype), call);
            forward(call);
          };
        };
    return kernels.add(op, VariableUpdates::forwardRule, factory).borrowsInputs();
  }

  private static void assignRule(ShapeContext shapes) {
    boolean keepsShape = shapes.attrs().getBoolean("validate_shape");
    shapes.setOutput(0, keepsShape ? shapes.input(0).merge(shapes.input(1)) : shapes.input(1));
  }

  private static void forwardRule(ShapeContext shapes) {
    if (shapes.outputCount() > 0) {
      shapes.setOutput(0, shapes.input(0));
    }
  }

  /** The form of an op that takes a reference also has it as its output. */
  private static void forward(KernelCall call) {
    if (call.outputCount() > 0) {
      call.setOutput(0, call.input(0));
    }
  }

  private static Kernel assign(KernelSetup setup) {
    boolean keepsShape = setup.attrs().getBoolean("validate_shape");
    Offloader offloader = setup.offloader();
    return call -> {
      HostVariable variable = call.variable(0);
      if (keepsShape && variable.isInitialized()) {
        requireShape(variable.shape(), call);
      }
      if (offloader != null && offloader.holds(call.input(1))) {
        variable.assignWhereItIs(call.input(1));
      } else {
        variable.assign(call.input(1));
      }
      forward(call);
    };
  }

  private static void requireShape(Shape expected, KernelCall call) {
    Shape given = call.input(1).shape();
    if (!given.equals(expected)) {
      throw invalid(
          "Variable '%s' has shape %s, but the value has shape %s.",
          call.variable(0).name(), expected, given);
    }
  }

  private static Update accumulate(Combiner combiner, KernelSetup setup) {
    PureOp onDevice = ResidentVariables.accumulator(setup, combiner);
    if (onDevice != null) {
      return (variable, call) ->
          variable.replace(value -> {
            requireShape(value.shape(), call);
            return onDevice.run(call, value, call.input(1))[0];
          });
    }
    return (variable, call) ->
        variable.update(value -> {
          requireShape(value.shape(), call);
          HostTensor change = call.input(1);
          call.workers()
              .forRanges(
                  value.size(),
                  1,
                  (from, to) -> combiner.apply(value, from, change, from, to - from));
        });
  }

  private static Update rows(Combiner combiner, KernelSetup setup) {
    Scatterer onDevice =
        ResidentVariables.scatterer(setup, combiner, setup.inputType(2), setup.inputType(1));
    if (onDevice != null) {
      return (variable, call) ->
          variable.replace(value -> {
            Scatter.checkRows(value.shape(), call.input(1).shape(), call.input(2).shape());
            return onDevice.scatter(call, value, call.input(1), call.input(2));
          });
    }
    var scatter = new Scatter(combiner, setup.attrs());
    return (variable, call) ->
        variable.update(value -> {
          Scatter.checkRows(value.shape(), call.input(1).shape(), call.input(2).shape());
          scatter.rows(value, call.input(1), call.input(2));
        });
  }

  private static Update slices(Combiner combiner, Attributes attrs) {
    var scatter = new Scatter(combiner, attrs);
    return (variable, call) ->
        variable.update(value -> {
          Scatter.checkSlices(value.shape(), call.input(1).shape(), call.input(2).shape());
          scatter.slices(value, call.input(1), call.input(2));
        });
  }

  private static Update stridedSlice(Attributes attrs) {
    SliceSpec spec = SliceSpec.of(attrs);
    return (variable, call) ->
        variable.update(
            value -> spec.select(value.shape(), call).assign(call.input(4), value, call.workers()));
  }

  private static Kernel countUpTo(KernelSetup setup) {
    long limit = setup.attrs().getLong("limit");
    DType dtype = setup.outputType(0);
    return call ->
        VariableReads.variable(call, dtype)
            .update(counter -> {
              require(
                  counter.rank() == 0,
                  "The counter must be a scalar, but has shape %s.",
                  counter.shape());
              long count = counter.asLong();
              if (count >= limit) {
                throw StatusCode.OUT_OF_RANGE.error(
                    "The counter has reached its limit of %d.", limit);
              }
              Indices.store(new long[] {count}, call.output(0));
              Indices.store(new long[] {count + 1}, counter);
            });
  }
}
