package dev.millrace.nn.checks;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;

/** Masks of sequences: bool {@code [batch, time]}, false at the steps that are padding. */
public final class Masks {
  private Masks() {}

  /** Checks a mask, and gives it the rank of the sequences. */
  public static Tensor alignedWith(Operand mask, Operand sequences) {
    require(
        mask.dtype() == DType.BOOL
            && mask.rank() == 2
            && sequences.rank() >= 3
            && mask.shape().isCompatibleWith(sequences.shape().slice(0, 2)),
        "A mask is bool [batch, time], for sequences of [batch, time, features], but got %s%s for shape %s.",
        mask.dtype(),
        mask.shape(),
        sequences.shape());
    Tensor aligned = mask.asTensor();
    while (aligned.rank() < sequences.rank()) {
      aligned = aligned.expandDims(-1);
    }
    return aligned;
  }

  /** Returns the mean of the values where an aligned mask is true, or 0 if it is nowhere. */
  public static Tensor mean(Tensor values, Tensor mask, int... axes) {
    return Raw.divNoNan(
        Tf.where(mask, values, 0).reduceSum(axes),
        Tf.where(mask, Tf.onesLike(values), 0).reduceSum(axes));
  }
}
