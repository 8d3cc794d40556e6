package dev.millrace.nn;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.nn.checks.Masks;
import dev.millrace.nn.training.Freezing;
import dev.millrace.types.DType;
import java.util.stream.IntStream;

/** Standardises each channel: by the batch in training, and by moving averages otherwise. */
final class BatchNorm extends LazyLayer {
  private static final String MEAN = "moving_mean";
  private static final String VARIANCE = "moving_variance";

  private final double momentum;
  private final double epsilon;

  BatchNorm(double momentum, double epsilon) {
    super("batch_norm", ANY_RANK);
    this.momentum = momentum;
    this.epsilon = epsilon;
  }

  @Override
  void create(long width) {
    addWeight("gamma", Tf.ones(width));
    addWeight("beta", Tf.zeros(width));
    addStatistic(MEAN, Tf.zeros(width));
    addStatistic(VARIANCE, Tf.ones(width));
  }

  @Override
  Tensor compute(Tensor input, boolean training) {
    require(
        input.rank() > 1,
        "Batch normalisation needs a batch axis, but got shape %s.",
        input.shape());
    if (!training || Freezing.touches(this)) {
      return standardise(input, weight(MEAN).value(), weight(VARIANCE).value());
    }
    if (input.rank() == 4 && input.dtype() == DType.FLOAT32) {
      return trainFused(input);
    }
    int[] axes = IntStream.range(0, input.rank() - 1).toArray();
    Tensor mean = input.reduceMean(axes);
    Tensor variance = Tf.squaredDifference(input, mean).reduceMean(axes);
    learn(mean, variance);
    return standardise(input, mean, variance);
  }

  @Override
  Tensor compute(Tensor input, Operand mask, boolean training) {
    Tensor kept = Masks.alignedWith(mask, input);
    if (!training || Freezing.touches(this)) {
      return compute(input, false);
    }
    int[] axes = IntStream.range(0, input.rank() - 1).toArray();
    Tensor mean = Masks.mean(input, kept, axes);
    Tensor variance = Masks.mean(Tf.squaredDifference(input, mean), kept, axes);
    learn(mean, variance);
    return standardise(input, mean, variance);
  }

  private Tensor standardise(Tensor input, Tensor mean, Tensor variance) {
    Tensor scale = variance.add(epsilon).rsqrt().mul(weight("gamma"));
    return input.mul(scale).add(weight("beta").sub(mean.mul(scale)));
  }

  private Tensor trainFused(Tensor images) {
    Tensor none = Tf.zeros(0);
    var fused =
        Raw.fusedBatchNormV3(
            images, weight("gamma"), weight("beta"), none, none, o -> o.epsilon((float) epsilon));
    // The kernel divides the variance by one less than the count, and Keras by the count.
    Tensor count = Tf.size(images).cast(DType.FLOAT32).div(images.shape().size(-1));
    learn(fused.batchMean(), fused.batchVariance().mul(count.sub(1).div(count)));
    return fused.y();
  }

  private void learn(Tensor mean, Tensor variance) {
    moveTowards(weight(MEAN), mean);
    moveTowards(weight(VARIANCE), variance);
  }

  private void moveTowards(Variable average, Tensor value) {
    average.assignSub(average.sub(value.stopGradient()).mul(1 - momentum));
  }
}
