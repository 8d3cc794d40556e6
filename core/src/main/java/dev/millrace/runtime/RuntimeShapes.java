package dev.millrace.runtime;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Operands;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Applies a step's shape rule to its real inputs, unless their shapes are those of the last run.
 */
final class RuntimeShapes {
  /** The output shapes for one set of inputs. Immutable, so threads may replace it at any time. */
  private static final class Answer {
    final Shape[] inputs;
    final Shape[] outputs;

    Answer(Shape[] inputs, Shape[] outputs) {
      this.inputs = inputs;
      this.outputs = outputs;
    }
  }

  private final ShapeRule rule;
  private final Attributes attrs;
  private final DType[] inputTypes;
  private final boolean[] isConstant;
  private final boolean[] isRef;
  private final Shape[] unknown;
  private @Nullable Answer last;
  private volatile boolean dependOnValues;

  RuntimeShapes(ShapeRule rule, NodeSetup setup) {
    this.rule = rule;
    this.attrs = setup.attrs();
    this.inputTypes = new DType[setup.inputCount()];
    this.isConstant = new boolean[inputTypes.length];
    this.isRef = new boolean[inputTypes.length];
    for (int i = 0; i < inputTypes.length; i++) {
      inputTypes[i] = setup.inputType(i);
      isConstant[i] = setup.constant(i) != null;
      isRef[i] = setup.node().input(i).isRef();
    }
    this.unknown = new Shape[setup.outputCount()];
    Arrays.fill(unknown, Shape.unknown());
  }

  Shape[] of(Operands call) {
    if (rule.equals(ShapeRule.UNKNOWN)) {
      return unknown;
    }
    Answer known = last;
    if (known != null && matches(known.inputs, call)) {
      return known.outputs;
    }
    Shape[] inputs = inputShapes(call);
    var context = new Context(call, inputs, true);
    rule.apply(context);
    if (!context.readVaryingValue) {
      last = new Answer(inputs, context.outputs);
    } else if (!dependOnValues) {
      dependOnValues = true;
    }
    return context.outputs;
  }

  /** Tells whether the rule has ever read the elements of an input that is not a constant. */
  boolean dependOnValues() {
    return dependOnValues;
  }

  boolean isConstant(int input) {
    return isConstant[input];
  }

  private boolean matches(Shape[] shapes, Operands call) {
    for (int i = 0; i < shapes.length; i++) {
      if (!isRef[i] && !shapes[i].equals(call.input(i).shape())) {
        return false;
      }
    }
    return true;
  }

  /** A variable can change shape at any time, so for a reference the kernel checks it. */
  private Shape[] inputShapes(Operands call) {
    Shape[] shapes = new Shape[inputTypes.length];
    for (int i = 0; i < shapes.length; i++) {
      shapes[i] = isRef[i] ? Shape.unknown() : call.input(i).shape();
    }
    return shapes;
  }

  /**
   * Checks that the rule agrees with what the kernel made, also with parts of the inputs hidden.
   */
  void audit(Operands call, List<@Nullable HostTensor> outputs, DType[] outputTypes) {
    for (int i = 0; i < outputTypes.length; i++) {
      HostTensor output = outputs.get(i);
      if (output != null && output.dtype() != outputTypes[i]) {
        throw StatusCode.INTERNAL.error("Output %d is %s, not %s.", i, output, outputTypes[i]);
      }
    }
    Shape[] actual = inputShapes(call);
    audit(new Context(call, actual, true), outputs, outputTypes);
    audit(new Context(call, actual, false), outputs, outputTypes);
    List<UnaryOperator<Shape>> blurs =
        List.of(
            _ -> Shape.unknown(),
            shape -> Shape.ofRank(shape.rank()),
            shape -> shape.rank() > 0 ? shape.with(0, Shape.UNKNOWN) : shape);
    for (UnaryOperator<Shape> blur : blurs) {
      audit(
          new Context(call, Arrays.stream(actual).map(blur).toArray(Shape[]::new), false),
          outputs,
          outputTypes);
      for (int i = 0; i < Math.min(actual.length, 4); i++) {
        Shape[] blurred = actual.clone();
        blurred[i] = blur.apply(actual[i]);
        audit(new Context(call, blurred, true), outputs, outputTypes);
      }
    }
  }

  private void audit(Context context, List<@Nullable HostTensor> outputs, DType[] outputTypes) {
    String told = Arrays.toString(context.inputs) + (context.hasValues ? "" : " without values");
    try {
      rule.apply(context);
    } catch (MillraceException e) {
      throw StatusCode.INTERNAL.error(e, "The shape rule refuses %s: %s", told, e.getMessage());
    }
    for (int i = 0; i < outputTypes.length; i++) {
      HostTensor output = outputs.get(i);
      if (output != null
          && output.dtype() != DType.RESOURCE
          && !context.outputs[i].isCompatibleWith(output.shape())) {
        throw StatusCode.INTERNAL.error(
            "For %s the shape rule gives %s, but output %d is %s.",
            told, context.outputs[i], i, output);
      }
    }
  }

  private final class Context implements ShapeContext {
    private final Operands call;
    private final Shape[] inputs;
    private final boolean hasValues;
    private final Shape[] outputs = unknown.clone();
    private boolean readVaryingValue;

    Context(Operands call, Shape[] inputs, boolean hasValues) {
      this.call = call;
      this.inputs = inputs;
      this.hasValues = hasValues;
    }

    @Override
    public Attributes attrs() {
      return attrs;
    }

    @Override
    public int inputCount() {
      return inputs.length;
    }

    @Override
    public int outputCount() {
      return outputs.length;
    }

    @Override
    public DType inputType(int index) {
      return inputTypes[index];
    }

    @Override
    public Shape input(int index) {
      return inputs[index];
    }

    @Override
    public @Nullable HostTensor value(int index) {
      readVaryingValue |= !isConstant[index];
      return hasValues && inputs[index].isKnown() ? call.input(index) : null;
    }

    @Override
    public long @Nullable [] partialValue(int index) {
      HostTensor value = value(index);
      if (value == null) {
        return null;
      }
      long[] elements = value.toLongs();
      return value.dtype() == DType.INT64 ? elements.clone() : elements;
    }

    @Override
    public void setOutput(int index, Shape shape) {
      outputs[index] = shape;
    }
  }
}
