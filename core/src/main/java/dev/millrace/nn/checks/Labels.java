package dev.millrace.nn.checks;

import static dev.millrace.host.Arguments.require;

import dev.millrace.Tensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/**
 * Gives labels the shape of the predictions. Broadcasting [n] against [n, 1] would train on
 * nonsense.
 */
public final class Labels {
  private Labels() {}

  /** Returns labels in the dtype and the shape of the predictions. */
  public static Tensor like(Tensor labels, Tensor predictions) {
    require(
        labels.dtype() != DType.STRING,
        "The labels must be numbers, but are string%s. Map them to numbers first.",
        labels.shape());
    return shaped(labels, predictions.shape(), predictions).cast(predictions.dtype());
  }

  /** Returns an int64 class for each row of the predictions, from integer labels. */
  public static Tensor classNumbers(Tensor labels, Tensor predictions) {
    require(
        labels.dtype().isInteger(),
        "The labels must be integer class numbers, but are %s%s.",
        labels.dtype(),
        labels.shape());
    require(
        predictions.rank() > 0,
        "The predictions need an axis of classes, but have shape %s.",
        predictions.shape());
    return shaped(labels, predictions.shape().slice(0, predictions.rank() - 1), predictions)
        .cast(DType.INT64);
  }

  /** Like {@link #classNumbers}, but also takes labels with an axis of classes. */
  public static Tensor classes(Tensor labels, Tensor predictions) {
    require(
        predictions.rank() > 0 && predictions.shape().size(-1) != 1,
        "Accuracy needs a prediction for each of several classes, but got shape %s. Use binaryAccuracy for one logit.",
        predictions.shape());
    boolean perClass = labels.rank() == predictions.rank() && labels.shape().size(-1) != 1;
    return perClass ? like(labels, predictions).argmax(-1) : classNumbers(labels, predictions);
  }

  private static Tensor shaped(Tensor labels, Shape wanted, Tensor predictions) {
    Tensor fitted = labels;
    if (labels.rank() >= 0 && labels.rank() == wanted.rank() - 1) {
      fitted = labels.expandDims(-1);
    } else if (wanted.hasRank()
        && labels.rank() == wanted.rank() + 1
        && labels.shape().size(-1) == 1) {
      fitted = labels.squeeze(-1);
    }
    require(
        wanted.isCompatibleWith(fitted.shape()),
        "Predictions of shape %s need labels of shape %s, but got %s.",
        predictions.shape(),
        wanted,
        labels.shape());
    return fitted;
  }
}
