package dev.millrace.nn.scores;

import static dev.millrace.types.DType.FLOAT32;
import static dev.millrace.types.DType.FLOAT64;
import static dev.millrace.types.DType.INT32;

import dev.millrace.Index;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.nn.checks.Labels;
import dev.millrace.nn.checks.Logits;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A score that is no mean over batches, but follows from sums over all examples.
 *
 * @param size how many sums there are
 * @param counter gives one batch's, as a float64 vector
 * @param score turns such a vector into the score
 */
public record Totals(int size, Counter counter, UnaryOperator<Tensor> score) {
  public static final int MOST_THRESHOLDS = 100_000;

  /** Adds up one batch. Without weights each example weighs 1. */
  public interface Counter {
    Tensor count(Tensor labels, Tensor predictions, @Nullable Tensor weights);
  }

  /** Returns the weighted mean of some values. */
  public static Totals mean(BinaryOperator<Tensor> values) {
    Counter counter =
        (labels, predictions, weights) -> {
          Tensor each = values.apply(labels, predictions).cast(FLOAT64);
          Tensor weight = forEach(each, weights);
          Tensor rows = Tf.shape(each).slice(Index.at(0)).cast(FLOAT64);
          return Tf.stack(each.mul(weight).reduceMean(), weight.reduceMean()).mul(rows);
        };
    return new Totals(2, counter, sums -> Raw.divNoNan(at(sums, 0), at(sums, 1)));
  }

  /** Ranks by buckets of probability, in each of which the two classes count as tied. */
  public static Totals auc(int thresholds) {
    int count = thresholds - 1;
    return new Totals(
        2 * count,
        histogram(count, probability -> probability.mul(count).ceil().sub(1)),
        sums -> {
          List<Tensor> classes = sums.split(2, 0);
          Tensor negatives = classes.get(0);
          Tensor positives = classes.get(1);
          Tensor beaten = negatives.cumsum(0).sub(negatives.mul(0.5));
          return Raw.divNoNan(
              positives.mul(beaten).reduceSum(), positives.reduceSum().mul(negatives.reduceSum()));
        });
  }

  public static Totals precision(double threshold) {
    return truePositivesAmong(1, threshold);
  }

  public static Totals recall(double threshold) {
    return truePositivesAmong(2, threshold);
  }

  /** The sums are the true negatives, false positives, false negatives and true positives. */
  private static Totals truePositivesAmong(int others, double threshold) {
    return new Totals(
        4,
        histogram(2, probability -> probability.greater(threshold)),
        sums -> Raw.divNoNan(at(sums, 3), at(sums, 3).add(at(sums, others))));
  }

  /** Counts the labels of 0 in each bucket, and then the others. */
  private static Counter histogram(int count, UnaryOperator<Tensor> bucketOf) {
    return (labels, logits, weights) -> {
      Tensor wide = Logits.binary(logits).cast(logits.dtype() == FLOAT64 ? FLOAT64 : FLOAT32);
      Tensor buckets = bucketOf.apply(wide.sigmoid()).cast(INT32).clipByValue(0, count - 1);
      Tensor truth = Labels.like(labels, wide);
      Tensor ids = truth.notEqual(0).cast(INT32).mul(count).add(buckets);
      Tensor sums =
          Tf.unsortedSegmentSum(
              forEach(wide.cast(FLOAT64), weights).reshape(-1), ids.reshape(-1), 2 * count);
      // NaN lies in no bucket, and early stopping must not take such a model for a good one.
      return Tf.where(wide.isNan().logicalOr(truth.isNan()).reduceAny(), Double.NaN, sums);
    };
  }

  private static Tensor forEach(Tensor values, @Nullable Tensor weights) {
    Tensor ones = Tf.onesLike(values);
    return weights == null ? ones : ones.mul(Weights.alignedWith(weights, values));
  }

  private static Tensor at(Tensor sums, int index) {
    return sums.slice(Index.at(index));
  }
}
