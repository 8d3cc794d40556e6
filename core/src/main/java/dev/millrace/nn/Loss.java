package dev.millrace.nn;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.checks.Labels;
import dev.millrace.nn.checks.Logits;
import java.util.function.BinaryOperator;

/**
 * A {@link Score} to minimise, which has a gradient. Those for classification take logits, so a
 * model does not end in a softmax or a sigmoid. A trainer refuses one that it sees doing so.
 *
 * <p>Labels never broadcast against predictions: but for a last axis of size 1, shapes that differ
 * are refused with INVALID_ARGUMENT.
 */
@FunctionalInterface
public interface Loss extends Score {
  /**
   * Returns the mean of a function of labels and predictions, which gives the {@link #values}.
   * Unlike a lambda that gives the mean itself, this loss takes class and sample weights.
   */
  static Loss meanOf(BinaryOperator<Tensor> values) {
    return new Scores.Mean(values);
  }

  /** Returns the mean of the squared differences. */
  static Loss meanSquaredError() {
    return meanOf((labels, predictions) ->
        Tf.squaredDifference(predictions, Labels.like(labels, predictions)));
  }

  /** Returns the mean of the absolute differences. */
  static Loss meanAbsoluteError() {
    return meanOf((labels, predictions) -> predictions.sub(Labels.like(labels, predictions)).abs());
  }

  /**
   * Returns the loss that is half the squared difference up to {@code delta}, and linear beyond.
   */
  static Loss huber(double delta) {
    Arguments.positive("delta", delta);
    return meanOf((labels, predictions) -> {
      Tensor error = predictions.sub(Labels.like(labels, predictions)).abs();
      Tensor near = error.minimum(delta);
      return near.mul(error.sub(near.mul(0.5)));
    });
  }

  /**
   * Returns the cross-entropy of a softmax over the last axis, for labels that are class numbers.
   */
  static Loss sparseCrossEntropy() {
    return meanOf((labels, logits) ->
        Tf.sparseSoftmaxCrossEntropyWithLogits(
            Labels.classNumbers(labels, logits), Logits.ofClasses(logits)));
  }

  /**
   * Returns the cross-entropy of a softmax over the last axis, for labels that are probabilities.
   */
  static Loss crossEntropy() {
    return meanOf((labels, logits) ->
        Tf.softmaxCrossEntropyWithLogits(Labels.like(labels, logits), Logits.ofClasses(logits)));
  }

  /** Returns the cross-entropy of a sigmoid of each logit, for labels from 0 to 1. */
  static Loss binaryCrossEntropy() {
    return meanOf((labels, logits) ->
        Tf.sigmoidCrossEntropyWithLogits(Labels.like(labels, logits), Logits.binary(logits)));
  }
}
