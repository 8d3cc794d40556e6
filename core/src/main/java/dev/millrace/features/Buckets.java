package dev.millrace.features;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Operand;
import dev.millrace.Raw;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.data.Dataset;
import dev.millrace.types.DType;
import java.util.Arrays;
import java.util.Map;

/**
 * Gives each number the index of the range that it lies in, as Keras's {@code Discretization} does.
 * A number on a boundary belongs to the range above it. A gap, which is NaN or an infinity, is left
 * out when adapting, and has an index of its own after those of the ranges.
 */
public final class Buckets implements Indexer {
  private static final String NAME = "buckets";
  private static final int MOST = 10_000;

  private final int count;
  private final Variable boundaries;
  private final Variable adapted;

  private Buckets(float[] first, boolean isGiven) {
    count = first.length + 1;
    boundaries = Tf.eagerly(() -> Tf.variable(NAME + "/boundaries", Tf.tensor(first), false));
    adapted = Tf.eagerly(() -> Tf.variable(NAME + "/adapted", Tf.tensor(isGiven), false));
  }

  /** Returns a layer that will learn {@code count} ranges with about equal shares of the data. */
  public static Buckets quantiles(int count) {
    require(
        count >= 2 && count <= MOST,
        "The number of buckets is %d, but must be from 2 to %d.",
        count,
        MOST);
    return new Buckets(new float[count - 1], false);
  }

  /** Returns a layer with these boundaries between its ranges, which needs no adapting. */
  public static Buckets at(double... boundaries) {
    float[] rounded = new float[boundaries.length];
    boolean isSound = rounded.length > 0;
    for (int i = 0; i < rounded.length; i++) {
      rounded[i] = (float) boundaries[i];
      isSound &= Float.isFinite(rounded[i]) && (i == 0 || rounded[i] > rounded[i - 1]);
    }
    require(
        isSound,
        "The boundaries must be one or more finite numbers in rising order, but are %s.",
        Arrays.toString(rounded));
    return new Buckets(rounded, true);
  }

  /**
   * Learns from a dataset of one component, batched or not, in little memory, and returns this
   * layer. A layer adapts once.
   */
  @CanIgnoreReturnValue
  public Buckets adapt(Dataset values) {
    Adaptation.run(this, this::start, values);
    return this;
  }

  /** Like {@link #adapt(Dataset)}, for the values of one tensor. */
  @CanIgnoreReturnValue
  public Buckets adapt(Tensor values) {
    Adaptation.run(start(), values);
    return this;
  }

  /** Tells whether it has its boundaries: given, adapted or restored from a checkpoint. */
  public boolean isAdapted() {
    return Tf.eagerly(() -> adapted.value().toBoolean());
  }

  /** Returns the boundaries between the ranges. Some repeat if many values are equal. */
  public Tensor boundaries() {
    Adaptation.requireDone(isAdapted(), NAME);
    return boundaries.value();
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    Adaptation.requireDone(isAdapted(), NAME);
    Tensor numbers = Inputs.numbers(input, NAME);
    Tensor found = Raw.upperBound(boundaries.reshape(1, -1), numbers.reshape(1, -1));
    Tensor indices = Raw.ensureShape(found.reshape(Tf.shape(numbers)), numbers.shape());
    return Tf.where(numbers.isFinite(), indices.cast(DType.INT64), count);
  }

  /** Returns the number of ranges, plus one for gaps. */
  @Override
  public int size() {
    return count + 1;
  }

  @Override
  public DType inputType() {
    return DType.FLOAT32;
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("boundaries", boundaries, "adapted", adapted);
  }

  Statistic start() {
    Adaptation.requireNotDone(isAdapted(), NAME);
    var quantiles = new Quantiles();
    return new Statistic() {
      @Override
      public void add(Tensor values) {
        for (float value : Inputs.numbers(values, NAME).toFloatArray()) {
          if (Float.isFinite(value)) {
            quantiles.add(value);
          }
        }
      }

      @Override
      public void finish() {
        boundaries.assign(Tf.tensor(quantiles.boundaries(count)));
        adapted.assign(Tf.tensor(true));
      }
    };
  }
}
