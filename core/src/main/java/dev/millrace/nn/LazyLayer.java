package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.eager.OpScope;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** A layer whose first input decides the dtype and the shapes of its variables. */
abstract class LazyLayer implements Layer {
  static final int ANY_RANK = -1;

  private final String kind;
  private final int rank;
  private final Map<String, Variable> weights = new ConcurrentHashMap<>();
  private DType dtype = DType.FLOAT32;
  private long width = Shape.UNKNOWN;

  /** Creates a layer for inputs of a rank. {@code kind} names it in messages and variables. */
  LazyLayer(String kind, int rank) {
    this.kind = kind;
    this.rank = rank;
  }

  /** Adds the variables for inputs whose last axis has this size. Its ops run eagerly. */
  abstract void create(long width);

  abstract Tensor compute(Tensor input, boolean training);

  @Override
  public final Tensor call(Operand input, boolean training) {
    Tensor value = input.asTensor();
    prepare(value.dtype(), value.shape());
    return compute(value, training);
  }

  /** Ignores the mask, as a layer may that treats each step alone. */
  Tensor compute(Tensor input, Operand mask, boolean training) {
    return compute(input, training);
  }

  @Override
  public final Tensor call(Operand input, Operand mask, boolean training) {
    Tensor value = input.asTensor();
    prepare(value.dtype(), value.shape());
    return compute(value, mask, training);
  }

  private synchronized void prepare(DType given, Shape shape) {
    require(
        rank == ANY_RANK || shape.rank() == rank,
        "The %s layer takes inputs of rank %d, but got %s%s.",
        kind,
        rank,
        given,
        shape);
    require(
        given.isFloating() && shape.rank() > 0 && shape.size(-1) > 0,
        "The %s layer takes floating-point inputs whose last axis is known and not empty, but got %s%s.",
        kind,
        given,
        shape);
    if (width == Shape.UNKNOWN) {
      dtype = given;
      OpScope.current().eager().run(() -> create(shape.size(-1)));
      width = shape.size(-1);
    }
    require(
        given == dtype && shape.size(-1) == width,
        "The %s layer was built for %s inputs with a last axis of %d, but got %s%s.",
        kind,
        dtype,
        width,
        given,
        shape);
  }

  final void addWeight(String name, Tensor initial) {
    weights.put(name, Tf.variable(kind + "/" + name, initial.cast(dtype)));
  }

  final void addStatistic(String name, Tensor initial) {
    weights.put(name, Tf.variable(kind + "/" + name, initial.cast(dtype), false));
  }

  final Variable weight(String name) {
    return Objects.requireNonNull(weights.get(name));
  }

  @Override
  public final Map<String, ?> children() {
    return Map.copyOf(weights);
  }
}
