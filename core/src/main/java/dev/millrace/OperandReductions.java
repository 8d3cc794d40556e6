package dev.millrace;

import dev.millrace.graph.Attributes;
import dev.millrace.internal.Dispatch;

/** The part of {@link Operand} that combines elements along axes. */
public sealed interface OperandReductions permits Operand {
  /** Returns a tensor itself, or reads a variable. */
  Tensor asTensor();

  private Tensor reduce(String op, int[] axes, boolean keepDims) {
    Tensor self = asTensor();
    Tensor chosen = axes.length > 0 ? Tf.tensor(axes) : Shapes.allAxes(self);
    return Dispatch.one(
        op, keepDims ? Attributes.of("keep_dims", true) : Attributes.NONE, self, chosen);
  }

  /** Returns the sum along some axes, which go away, or along all if none is given. */
  default Tensor reduceSum(int... axes) {
    return reduce("Sum", axes, false);
  }

  /** Returns the sum along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceSum(int axis, boolean keepDims) {
    return reduce("Sum", new int[] {axis}, keepDims);
  }

  /** Returns the mean along some axes, which go away, or along all if none is given. */
  default Tensor reduceMean(int... axes) {
    return reduce("Mean", axes, false);
  }

  /** Returns the mean along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceMean(int axis, boolean keepDims) {
    return reduce("Mean", new int[] {axis}, keepDims);
  }

  /** Returns the product along some axes, which go away, or along all if none is given. */
  default Tensor reduceProd(int... axes) {
    return reduce("Prod", axes, false);
  }

  /** Returns the product along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceProd(int axis, boolean keepDims) {
    return reduce("Prod", new int[] {axis}, keepDims);
  }

  /** Returns the greatest element along some axes, which go away, or along all if none is given. */
  default Tensor reduceMax(int... axes) {
    return reduce("Max", axes, false);
  }

  /** Returns the greatest element along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceMax(int axis, boolean keepDims) {
    return reduce("Max", new int[] {axis}, keepDims);
  }

  /** Returns the least element along some axes, which go away, or along all if none is given. */
  default Tensor reduceMin(int... axes) {
    return reduce("Min", axes, false);
  }

  /** Returns the least element along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceMin(int axis, boolean keepDims) {
    return reduce("Min", new int[] {axis}, keepDims);
  }

  /** Tells whether all are true along some axes, which go away, or along all if none is given. */
  default Tensor reduceAll(int... axes) {
    return reduce("All", axes, false);
  }

  /** Tells whether all are true along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceAll(int axis, boolean keepDims) {
    return reduce("All", new int[] {axis}, keepDims);
  }

  /** Tells whether any is true along some axes, which go away, or along all if none is given. */
  default Tensor reduceAny(int... axes) {
    return reduce("Any", axes, false);
  }

  /** Tells whether any is true along an axis, which stays with size 1 if {@code keepDims}. */
  default Tensor reduceAny(int axis, boolean keepDims) {
    return reduce("Any", new int[] {axis}, keepDims);
  }

  /** Returns the mean squared distance from the mean along some axes, or along all. */
  default Tensor reduceVariance(int... axes) {
    Tensor self = asTensor();
    return self.sub(((OperandReductions) self).reduce("Mean", axes, true))
        .abs()
        .square()
        .reduceMean(axes);
  }

  /** Returns the standard deviation along some axes, or along all. */
  default Tensor reduceStd(int... axes) {
    return reduceVariance(axes).sqrt();
  }

  /** Returns log(sum(exp(x))) along some axes, or along all, without overflow. */
  default Tensor reduceLogSumExp(int... axes) {
    Tensor self = asTensor();
    Tensor most = ((OperandReductions) self).reduce("Max", axes, true);
    Tensor shift = Raw.selectV2(most.isFinite(), most, Raw.zerosLike(most)).stopGradient();
    return self.sub(shift).exp().reduceSum(axes).log().add(shift.reduceSum(axes));
  }

  /** Returns the Euclidean norm along some axes, or along all. */
  default Tensor norm(int... axes) {
    return reduce("EuclideanNorm", axes, false);
  }

  /**
   * Returns the int64 position of the greatest element along an axis; the first, if several are.
   */
  default Tensor argmax(int axis) {
    return Dispatch.one("ArgMax", asTensor(), Tf.tensor(axis));
  }

  /** Returns the int64 position of the least element along an axis; the first, if several are. */
  default Tensor argmin(int axis) {
    return Dispatch.one("ArgMin", asTensor(), Tf.tensor(axis));
  }

  /** Returns the running sums along an axis. */
  default Tensor cumsum(int axis) {
    return Dispatch.one("Cumsum", asTensor(), Tf.tensor(axis));
  }

  /** Returns the running products along an axis. */
  default Tensor cumprod(int axis) {
    return Dispatch.one("Cumprod", asTensor(), Tf.tensor(axis));
  }

  /**
   * Returns the {@code k} greatest elements along the last axis, in descending order, and their
   * positions.
   */
  default Raw.TopKV2Result topK(int k) {
    return Raw.topKV2(asTensor(), Tf.tensor(k));
  }
}
