package dev.millrace;

import static dev.millrace.host.Arguments.require;

import dev.millrace.host.HostTensor;
import dev.millrace.internal.Literals;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;

/** The part of {@link Tf} that fills, joins and selects. Unless a dtype is given, it is float32. */
public abstract sealed class TfArrays extends TfValues permits TfMath {
  TfArrays() {}

  /** Returns zeros. */
  public static Tensor zeros(long... dims) {
    return zeros(DType.FLOAT32, dims);
  }

  /** Returns zeros, falses or empty strings. */
  public static Tensor zeros(DType dtype, long... dims) {
    return fill(Literals.indices(dims), Literals.of(HostTensor.zeros(dtype, Shape.scalar())));
  }

  /** Returns zeros, falses or empty strings. */
  public static Tensor zeros(DType dtype, Shape shape) {
    return zeros(dtype, shape.toArray());
  }

  /** Returns ones. */
  public static Tensor ones(long... dims) {
    return ones(DType.FLOAT32, dims);
  }

  /** Returns ones or trues. */
  public static Tensor ones(DType dtype, long... dims) {
    return fill(Literals.indices(dims), dtype == DType.BOOL ? tensor(true) : scalar(dtype, 1));
  }

  /** Returns ones or trues. */
  public static Tensor ones(DType dtype, Shape shape) {
    return ones(dtype, shape.toArray());
  }

  /** Returns zeros with an operand's dtype and shape. */
  public static Tensor zerosLike(Operand like) {
    return Raw.zerosLike(like);
  }

  /** Returns ones with an operand's dtype and shape. */
  public static Tensor onesLike(Operand like) {
    return Raw.onesLike(like);
  }

  /** Returns a shape filled with one scalar. */
  public static Tensor fill(Shape shape, Operand value) {
    return fill(Literals.indices(shape.toArray()), value);
  }

  /** Like {@link #fill(Shape, Operand)}, with the dimensions in an integer vector. */
  public static Tensor fill(Operand dims, Operand value) {
    return Raw.fill(dims, value);
  }

  /** Returns the identity matrix. */
  public static Tensor eye(int size) {
    return oneHot(range(size), size);
  }

  /** Returns the int32 numbers from 0 up to, but not including, {@code limit}. */
  public static Tensor range(int limit) {
    return range(0, limit);
  }

  /** Returns the int32 numbers from {@code start} up to, but not including, {@code limit}. */
  public static Tensor range(int start, int limit) {
    return range(start, limit, 1);
  }

  /** Returns int32 numbers, {@code step} apart, from {@code start} to just before {@code limit}. */
  public static Tensor range(int start, int limit, int step) {
    return range(tensor(start), tensor(limit), tensor(step));
  }

  /** Like {@link #range(int, int, int)}, with scalars of any one dtype. */
  public static Tensor range(Operand start, Operand limit, Operand step) {
    return Raw.range(start, limit, step);
  }

  /** Returns {@code count} evenly spaced numbers, the first and the last of which are given. */
  public static Tensor linspace(double first, double last, int count) {
    require(count >= 0, "The count is %d, but must not be negative.", count);
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = (float) (i == 0 ? first : first + (last - first) * i / (count - 1));
    }
    return tensor(values);
  }

  /** Returns, along a new last axis of size {@code depth}, 1 at each index and 0 elsewhere. */
  public static Tensor oneHot(Operand indices, int depth) {
    return Raw.oneHot(indices, tensor(depth), tensor(1f), tensor(0f));
  }

  /** Returns the dimensions as an int32 vector, also those that a trace does not know. */
  public static Tensor shape(Operand operand) {
    return Raw.shape(operand);
  }

  /** Returns the number of elements as an int32 scalar. */
  public static Tensor size(Operand operand) {
    return Raw.size(operand);
  }

  /** Joins tensors along an axis that they have. */
  public static Tensor concat(List<? extends Operand> parts, int axis) {
    return parts.size() == 1 ? parts.getFirst().asTensor() : Raw.concatV2(parts, tensor(axis));
  }

  /** Joins tensors of one shape along a new first axis. */
  public static Tensor stack(Operand... parts) {
    return Raw.pack(List.of(parts));
  }

  /** Joins tensors of one shape along a new axis. */
  public static Tensor stack(List<? extends Operand> parts, int axis) {
    return Raw.pack(parts, o -> o.axis(axis));
  }

  /** Takes each element from one operand or the other. All three broadcast. */
  public static Tensor where(Operand condition, Operand whenTrue, Operand whenFalse) {
    return Raw.selectV2(condition, whenTrue, whenFalse);
  }

  /** Takes each element from an operand where the condition holds, and a number elsewhere. */
  public static Tensor where(Operand condition, Operand whenTrue, Number whenFalse) {
    return where(condition, whenTrue, scalar(whenTrue.dtype(), whenFalse));
  }

  /** Takes a number where the condition holds, and each element from an operand elsewhere. */
  public static Tensor where(Operand condition, Number whenTrue, Operand whenFalse) {
    return where(condition, scalar(whenFalse.dtype(), whenTrue), whenFalse);
  }

  /** Returns the int64 coordinates of the true elements, one in each row. */
  public static Tensor where(Operand condition) {
    return Raw.where(condition);
  }

  /** Returns the rows, or the elements, for which a mask over the leading axes is true. */
  public static Tensor booleanMask(Operand operand, Operand mask) {
    Shape leading = operand.shape().slice(0, Math.max(0, Math.min(mask.rank(), operand.rank())));
    require(
        mask.dtype() == DType.BOOL && (mask.rank() < 0 || leading.isCompatibleWith(mask.shape())),
        "A %s%s is no mask for shape %s.",
        mask.dtype(),
        mask.shape(),
        operand.shape());
    return operand.gatherNd(where(mask));
  }

  /** Returns zeros of a shape, with updates added at the coordinates in {@code indices}. */
  public static Tensor scatterNd(Operand indices, Operand updates, Shape shape) {
    return Raw.scatterNd(indices, updates, tensor(shape.toArray()).cast(indices.dtype()));
  }

  /** Returns a copy of an operand, with updates at the coordinates in {@code indices}. */
  public static Tensor tensorScatterUpdate(Operand operand, Operand indices, Operand updates) {
    return Raw.tensorScatterUpdate(operand, indices, updates);
  }

  /** Returns the distinct elements of a vector, and for each element its position among them. */
  public static Raw.UniqueResult unique(Operand vector) {
    return Raw.unique(vector);
  }
}
