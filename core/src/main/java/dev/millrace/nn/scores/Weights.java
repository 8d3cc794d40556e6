package dev.millrace.nn.scores;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.types.DType;
import java.util.List;
import java.util.stream.DoubleStream;

/** Class and sample weights, with Keras's arithmetic. */
public final class Weights {
  private Weights() {}

  /** Returns each label's weight. Labels with a last axis of several classes are one-hot. */
  public static Tensor ofClasses(List<Double> weights, Tensor labels, Tensor predictions) {
    require(
        labels.dtype() != DType.STRING,
        "Class weights need labels that are numbers, but got %s%s.",
        labels.dtype(),
        labels.shape());
    boolean isOneHot =
        labels.rank() > 1
            && labels.shape().size(-1) != 1
            && (labels.rank() == predictions.rank() || predictions.rank() < 0)
            && predictions.shape().isCompatibleWith(labels.shape());
    Tensor numbers = labels.cast(DType.FLOAT64);
    Tensor classes = (isOneHot ? numbers.argmax(-1) : numbers.round()).cast(DType.INT64);
    // The last entry is for the classes that have none.
    double[] table =
        DoubleStream.concat(weights.stream().mapToDouble(weight -> weight), DoubleStream.of(1))
            .toArray();
    Tensor last = Tf.tensor((long) weights.size());
    return Tf.tensor(table).gather(Tf.where(classes.less(0), last, classes.minimum(last)));
  }

  /** Returns the product of two sets of weights, whose first axes agree. */
  public static Tensor product(Tensor some, Tensor others) {
    return some.rank() >= others.rank()
        ? some.mul(alignedWith(others, some))
        : others.mul(alignedWith(some, others));
  }

  /** Gives weights the dtype and the rank of values, whose first axes are theirs. */
  public static Tensor alignedWith(Tensor weights, Tensor values) {
    Tensor aligned = weights;
    if (aligned.rank() > values.rank() && aligned.shape().size(-1) == 1) {
      aligned = aligned.squeeze(-1);
    }
    boolean fits = aligned.rank() > 0 && aligned.rank() <= values.rank();
    for (int axis = 0; fits && axis < aligned.rank(); axis++) {
      long size = aligned.shape().size(axis);
      long wanted = values.shape().size(axis);
      fits = size == wanted || size < 0 || wanted < 0 || (size == 1 && axis > 0);
    }
    require(
        fits,
        "Weights of shape %s do not fit the first axes of the values to weigh, which have shape %s.",
        weights.shape(),
        values.shape());
    while (aligned.rank() < values.rank()) {
      aligned = aligned.expandDims(-1);
    }
    return aligned.cast(values.dtype());
  }
}
