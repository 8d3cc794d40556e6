package dev.millrace;

import static dev.millrace.host.Arguments.invalid;

import dev.millrace.graph.Attributes;
import dev.millrace.host.ResourceStore;
import dev.millrace.internal.Bridge;
import dev.millrace.internal.Dispatch;
import dev.millrace.internal.Literals;
import dev.millrace.internal.OpScope;
import dev.millrace.internal.Trace;
import dev.millrace.types.DType;
import dev.millrace.types.MillraceException;
import dev.millrace.types.Shape;

/**
 * A tensor that can be changed. It keeps its dtype and shape, and is freed when it is collected. As
 * an operand it stands for its value at that moment, and a value once read never changes. Any
 * thread may use it; each update is atomic.
 *
 * {@snippet :
 * Variable w = Tf.variable(Tf.zeros(3));
 * w.assignSub(gradient.mul(0.1));
 * }
 */
public final class Variable implements Operand {
  private final Tensor handle;
  private final TensorSpec spec;
  private final boolean trainable;
  private final Attributes typed;
  private final Attributes checked;

  private Variable(Tensor handle, TensorSpec spec, boolean trainable) {
    this.handle = handle;
    this.spec = spec;
    this.trainable = trainable;
    this.typed = Attributes.of("dtype", spec.dtype());
    this.checked = typed.with("validate_shape", spec.shape().isKnown());
  }

  static Variable over(Tensor handle, TensorSpec spec, boolean trainable) {
    var variable = new Variable(handle, spec, trainable);
    Bridge.state(handle).setVariable(variable);
    return variable;
  }

  /** Creates a variable at once, even while a graph is being built. */
  static Variable create(String name, Operand initial, boolean trainable) {
    OpScope scope = OpScope.current();
    if (scope.graph() != null) {
      scope.graph().onNewVariable();
    }
    return scope
        .eager()
        .call(() -> {
          Tensor value = Trace.evaluate(initial.asTensor());
          var spec = new TensorSpec(name, value.dtype(), value.shape());
          Tensor handle =
              Raw.varHandleOp(
                  spec.dtype(),
                  spec.shape(),
                  o -> o.sharedName(ResourceStore.ANONYMOUS).debugName(name));
          Variable variable = over(handle, spec, trainable);
          variable.assign(value);
          return variable;
        });
  }

  /** Returns the name for messages and saved models, which need not be unique. */
  public String name() {
    return spec.name();
  }

  @Override
  public DType dtype() {
    return spec.dtype();
  }

  @Override
  public Shape shape() {
    return spec.shape();
  }

  /** Tells whether optimizers are meant to change it. */
  public boolean isTrainable() {
    return trainable;
  }

  /** Returns the device that holds it. */
  public Device device() {
    return handle.backingDevice();
  }

  /**
   * Returns the resource tensor by which the ops of {@link Raw} refer to it; always the same one.
   */
  public Tensor handle() {
    return handle;
  }

  /** Reads the current value. */
  public Tensor value() {
    return Dispatch.one("ReadVariableOp", typed, handle);
  }

  @Override
  public Tensor asTensor() {
    return value();
  }

  /** Picks rows without reading the rest, so that their gradient is sparse. */
  @Override
  public Tensor gather(Operand indices) {
    return Dispatch.one("ResourceGather", typed, handle, indices.asTensor());
  }

  /** Replaces the value by one of the same dtype and shape. */
  public void assign(Operand value) {
    update("AssignVariableOp", checked, value);
  }

  /** Sets every element to a number. */
  public void assign(Number value) {
    assign(filled(value));
  }

  /** Adds a tensor of the same dtype and shape. */
  public void assignAdd(Operand value) {
    update("AssignAddVariableOp", typed, value);
  }

  /** Adds a number to every element. */
  public void assignAdd(Number value) {
    assignAdd(filled(value));
  }

  /** Subtracts a tensor of the same dtype and shape. */
  public void assignSub(Operand value) {
    update("AssignSubVariableOp", typed, value);
  }

  /** Subtracts a number from every element. */
  public void assignSub(Number value) {
    assignSub(filled(value));
  }

  /** Replaces the rows at these indices. */
  public void scatterUpdate(Operand indices, Operand rows) {
    Raw.resourceScatterUpdate(handle, indices, rows);
  }

  /** Adds to the rows at these indices, which may repeat. */
  public void scatterAdd(Operand indices, Operand rows) {
    Raw.resourceScatterAdd(handle, indices, rows);
  }

  private Tensor filled(Number value) {
    Tensor scalar = Literals.scalar(dtype(), value);
    if (shape().rank() == 0) {
      return scalar;
    }
    return Raw.fill(
        shape().isKnown() ? Literals.indices(shape().toArray()) : Raw.variableShape(handle),
        scalar);
  }

  private void update(String op, Attributes attrs, Operand operand) {
    Tensor value = operand.asTensor();
    // The shape of a pending tensor is left to the kernel, since asking for it would wait.
    if (value.dtype() != dtype()
        || (value.isSymbolic() && !shape().isCompatibleWith(value.shape()))) {
      throw invalid(
          "Variable '%s' is %s%s, but got %s%s.",
          name(), dtype(), shape(), value.dtype(), value.shape());
    }
    Dispatch.run(op, attrs, handle, value);
  }

  /** Returns the name and the current value. */
  @Override
  public String toString() {
    try {
      return name() + ": " + OpScope.current().withGraph(null).call(this::value);
    } catch (MillraceException e) {
      return spec + " <" + e.code() + ": " + e.getMessage() + ">";
    }
  }
}
