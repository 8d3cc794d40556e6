package dev.millrace.nn;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.checks.Labels;
import dev.millrace.nn.checks.Logits;
import dev.millrace.nn.scores.Totals;
import dev.millrace.types.DType;
import java.util.function.BinaryOperator;

/** A measure of predictions that a {@link Trainer} reports. Every {@link Loss} is one too. */
@FunctionalInterface
public interface Score {
  /** Returns the score of a batch, as a floating-point scalar. For most it is a mean. */
  Tensor of(Tensor labels, Tensor predictions);

  /**
   * Returns the values whose mean is the score, with the examples along the first axis. Only class
   * and sample weights need them.
   */
  default Tensor values(Tensor labels, Tensor predictions) {
    throw invalid(
        "Weights need a value for each example, but this loss or score gives only one for a batch."
            + " Make it with Loss.meanOf or Score.meanOf, or override its method 'values'.");
  }

  /**
   * Returns this score with each example counted by its class and sample weights, like one of
   * Keras's {@code weighted_metrics}. Otherwise a trainer counts all examples alike.
   */
  default Score weighted() {
    return new Scores.OfPass(Totals.mean(this::values), true);
  }

  /** Returns the mean of a function of labels and predictions, which gives the {@link #values}. */
  static Score meanOf(BinaryOperator<Tensor> values) {
    return new Scores.Mean(values);
  }

  /**
   * Returns the share of examples whose highest prediction is for the right class.
   *
   * <p>Labels are class numbers, or are shaped like the predictions with the right class highest.
   */
  static Score accuracy() {
    return meanOf((labels, predictions) ->
        predictions.argmax(-1).equal(Labels.classes(labels, predictions)).cast(DType.FLOAT32));
  }

  /** Like {@link #accuracy}, for the right class being among the highest {@code k}. */
  static Score topKAccuracy(int k) {
    Arguments.positive("number of classes", k);
    return meanOf((labels, predictions) -> {
      Tensor best = predictions.topK(k).indices().cast(DType.INT64);
      return best.equal(Labels.classes(labels, predictions).expandDims(-1))
          .reduceAny(-1)
          .cast(DType.FLOAT32);
    });
  }

  /** Returns the share of logits that are positive where the label is 1, and not where it is 0. */
  static Score binaryAccuracy() {
    return meanOf((labels, logits) ->
        Logits.binary(logits)
            .greater(0)
            .equal(Labels.like(labels, logits).greater(0.5))
            .cast(DType.FLOAT32));
  }

  /** Returns {@link #auc(int)} with Keras's 200 thresholds. */
  static Score auc() {
    return auc(200);
  }

  /**
   * Returns the area under the ROC curve of logits, for labels of 0 and 1. A trainer computes it
   * over the whole pass, as it does precision and recall. It is 0 if one class is absent. All three
   * are NaN if a logit or a label is.
   *
   * @param thresholds how many evenly spaced probabilities the curve is measured at
   */
  static Score auc(int thresholds) {
    require(
        thresholds >= 2 && thresholds <= Totals.MOST_THRESHOLDS,
        "The number of thresholds is %d, but must be from 2 to %d.",
        thresholds,
        Totals.MOST_THRESHOLDS);
    return new Scores.OfPass(Totals.auc(thresholds), false);
  }

  /** Returns the share of positive logits whose label is 1, or 0 if there is none. */
  static Score precision() {
    return precision(0.5);
  }

  /** Like {@link #precision()}, for the logits whose sigmoid is above a probability. */
  static Score precision(double threshold) {
    Arguments.fraction("threshold", threshold);
    return new Scores.OfPass(Totals.precision(threshold), false);
  }

  /** Returns the share of labels of 1 whose logit is positive, or 0 if there is none. */
  static Score recall() {
    return recall(0.5);
  }

  /** Like {@link #recall()}, for the logits whose sigmoid is above a probability. */
  static Score recall(double threshold) {
    Arguments.fraction("threshold", threshold);
    return new Scores.OfPass(Totals.recall(threshold), false);
  }
}
