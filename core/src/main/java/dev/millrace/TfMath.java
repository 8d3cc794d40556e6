package dev.millrace;

import static dev.millrace.host.Arguments.require;

import dev.millrace.types.DType;
import java.util.List;

/** The part of {@link Tf} for arithmetic and networks that has no one main operand. */
public abstract sealed class TfMath extends TfArrays permits Tf {
  TfMath() {}

  /** Returns a number minus each element. */
  public static Tensor sub(Number minuend, Operand operand) {
    return scalar(operand.dtype(), minuend).sub(operand);
  }

  /** Returns a number divided by each element. */
  public static Tensor div(Number dividend, Operand operand) {
    return scalar(operand.dtype(), dividend).div(operand);
  }

  /** Returns a number to the power of each element. */
  public static Tensor pow(Number base, Operand exponents) {
    return scalar(exponents.dtype(), base).pow(exponents);
  }

  /** Returns the sum of tensors of one shape. */
  public static Tensor addN(List<? extends Operand> terms) {
    return Raw.addN(terms);
  }

  /** Returns (a - b) * (a - b). */
  public static Tensor squaredDifference(Operand a, Operand b) {
    return Raw.squaredDifference(a, b);
  }

  /** Returns the angle of each point (x, y). */
  public static Tensor atan2(Operand y, Operand x) {
    return Raw.atan2(y, x);
  }

  /** Returns complex numbers from their parts, which are float32 or float64. */
  public static Tensor complex(Operand real, Operand imaginary) {
    DType dtype = real.dtype() == DType.FLOAT64 ? DType.COMPLEX128 : DType.COMPLEX64;
    return Raw.complex(real, imaginary, o -> o.tout(dtype));
  }

  /**
   * Sums products in Einstein's notation, as in {@code einsum("bij,bjk->bik", a, b)}.
   *
   * @param equation has an explicit {@code ->}
   * @param operands one or two
   */
  public static Tensor einsum(String equation, Operand... operands) {
    return Raw.einsum(List.of(operands), equation.replace(" ", ""));
  }

  /** Sums the rows that have the same id, which is from 0 to {@code segments - 1}. */
  public static Tensor unsortedSegmentSum(Operand rows, Operand ids, int segments) {
    return Raw.unsortedSegmentSum(rows, ids, tensor(segments));
  }

  /**
   * Slides filters over images.
   *
   * @param images [batch, height, width, channels]
   * @param filters [height, width, channels, output channels]
   */
  public static Tensor conv2d(Operand images, Operand filters, int stride, Padding padding) {
    return Raw.conv2D(images, filters, spatial(stride), padding.name());
  }

  /**
   * Slides filters over each channel of images on its own.
   *
   * @param images [batch, height, width, channels]
   * @param filters [height, width, channels, outputs for each channel]
   */
  public static Tensor depthwiseConv2d(
      Operand images, Operand filters, int stride, Padding padding) {
    return Raw.depthwiseConv2dNative(images, filters, spatial(stride), padding.name());
  }

  /** Returns the greatest value in each square window of [batch, height, width, channels]. */
  public static Tensor maxPool2d(Operand images, int size, int stride, Padding padding) {
    return Raw.maxPool(images, spatial(size), spatial(stride), padding.name());
  }

  /** Returns the mean of each square window of [batch, height, width, channels]. */
  public static Tensor avgPool2d(Operand images, int size, int stride, Padding padding) {
    return Raw.avgPool(images, spatial(size), spatial(stride), padding.name());
  }

  private static long[] spatial(int size) {
    return new long[] {1, size, size, 1};
  }

  /** Adds a vector along the last axis. */
  public static Tensor biasAdd(Operand value, Operand bias) {
    return Raw.biasAdd(value, bias);
  }

  /**
   * Returns the cross entropy between distributions and the softmax of logits, whose last axis has
   * the classes and goes away.
   *
   * @param labels probabilities, shaped like the logits
   */
  public static Tensor softmaxCrossEntropyWithLogits(Operand labels, Operand logits) {
    Tensor scores = logits.asTensor();
    Tensor truth = labels.asTensor();
    require(
        scores.shape().isCompatibleWith(truth.shape()),
        "The labels have shape %s, but the logits %s.",
        truth.shape(),
        scores.shape());
    return perExample(Raw.softmaxCrossEntropyWithLogits(rows(scores), rows(truth)).loss(), scores);
  }

  /**
   * Returns the cross entropy between classes and the softmax of logits, whose last axis has the
   * classes and goes away.
   *
   * @param labels int32 or int64 classes, shaped like the logits without their last axis
   */
  public static Tensor sparseSoftmaxCrossEntropyWithLogits(Operand labels, Operand logits) {
    Tensor scores = logits.asTensor();
    require(
        scores.rank() < 0
            || (scores.rank() > 0
                && scores.shape().slice(0, scores.rank() - 1).isCompatibleWith(labels.shape())),
        "Labels of shape %s need logits with one more axis, but those have shape %s.",
        labels.shape(),
        scores.shape());
    Operand classes = labels.rank() == 1 ? labels : labels.reshape(-1);
    return perExample(
        Raw.sparseSoftmaxCrossEntropyWithLogits(rows(scores), classes).loss(), scores);
  }

  private static Tensor rows(Tensor values) {
    return values.rank() == 2
        ? values
        : values.reshape(stack(tensor(-1), Shapes.of(values).slice(Index.at(-1))));
  }

  private static Tensor perExample(Tensor losses, Tensor logits) {
    return logits.rank() == 2 ? losses : losses.reshape(Shapes.of(logits).slice(Index.until(-1)));
  }

  /** Returns the cross entropy between each probability and the sigmoid of its logit. */
  public static Tensor sigmoidCrossEntropyWithLogits(Operand labels, Operand logits) {
    Tensor scores = logits.asTensor();
    // Selecting, unlike relu and abs, gives the right gradient at 0.
    Tensor isPositive = scores.greaterEqual(0);
    return where(isPositive, scores, 0)
        .sub(scores.mul(labels))
        .add(where(isPositive, scores.neg(), scores).exp().log1p());
  }
}
