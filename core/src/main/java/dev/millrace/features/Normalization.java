package dev.millrace.features;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.Operand;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.data.Dataset;
import dev.millrace.nn.Layer;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.Map;

/**
 * Subtracts the mean of the training data and divides by its standard deviation, as Keras's {@code
 * Normalization} does. The output is float32.
 *
 * <p>A gap, which is NaN or an infinity, is left out of the statistics and gives 0, as the mean
 * does. A feature that never varied in the training data gives 0 for any value.
 */
public final class Normalization implements Layer {
  private static final String NAME = "normalization";
  private static final float LEAST_DEVIATION = 1e-7f;

  private final Variable mean;
  private final Variable deviation;

  /** How many values it was adapted to, gaps included. */
  private final Variable count;

  private final Variable gaps;

  private Normalization(Shape shape) {
    mean = statistic("mean", DType.FLOAT32, shape);
    deviation = statistic("deviation", DType.FLOAT32, shape);
    count = statistic("count", DType.INT64, Shape.scalar());
    gaps = statistic("gaps", DType.INT64, Shape.scalar());
  }

  private static Variable statistic(String name, DType dtype, Shape shape) {
    return Tf.eagerly(() -> Tf.variable(NAME + "/" + name, Tf.zeros(dtype, shape), false));
  }

  /** Returns a layer with one mean and one deviation for all values of its input. */
  public static Normalization ofColumn() {
    return new Normalization(Shape.scalar());
  }

  /** Returns a layer with a mean and a deviation for each position of its input's last axis. */
  public static Normalization ofVectors(int width) {
    require(width > 0, "The width is %d, but must be above 0.", width);
    return new Normalization(Shape.of(width));
  }

  /**
   * Learns from a dataset of one component, batched or not, in constant memory, and returns this
   * layer. A layer adapts once.
   */
  @CanIgnoreReturnValue
  public Normalization adapt(Dataset values) {
    Adaptation.run(this, this::start, values);
    return this;
  }

  /** Like {@link #adapt(Dataset)}, for the values of one tensor. */
  @CanIgnoreReturnValue
  public Normalization adapt(Tensor values) {
    Adaptation.run(start(), values);
    return this;
  }

  /** Tells whether it has its statistics: adapted, or restored from a checkpoint. */
  public boolean isAdapted() {
    return Tf.eagerly(() -> count.value().toLong() > 0);
  }

  /** Returns the mean of the training data. */
  public Tensor mean() {
    Adaptation.requireDone(isAdapted(), NAME);
    return mean.value();
  }

  /** Returns the standard deviation of the training data. */
  public Tensor deviation() {
    Adaptation.requireDone(isAdapted(), NAME);
    return deviation.value();
  }

  boolean sawGaps() {
    // The answer shapes the model, so Model.of must see this variable used, and save it.
    var _ = gaps.value();
    return Tf.eagerly(() -> gaps.value().toLong() > 0);
  }

  @Override
  public Tensor call(Operand input, boolean training) {
    Adaptation.requireDone(isAdapted(), NAME);
    Tensor divisor =
        Tf.where(deviation.greater(0), deviation.maximum(LEAST_DEVIATION), Float.POSITIVE_INFINITY);
    Tensor scaled = numbers(input).sub(mean).div(divisor);
    return Tf.where(scaled.isFinite(), scaled, 0);
  }

  /** Ignores the mask, since it treats each step alone. */
  @Override
  public Tensor call(Operand input, Operand mask, boolean training) {
    return call(input, training);
  }

  private Tensor numbers(Operand input) {
    Shape shape = input.shape();
    require(
        mean.rank() == 0 || (shape.rank() > 0 && shape.size(-1) == mean.shape().size(0)),
        "This normalization layer takes vectors of %d numbers, but got %s%s.",
        mean.shape().elementCount(),
        input.dtype(),
        shape);
    return Inputs.numbers(input, NAME);
  }

  @Override
  public Map<String, ?> children() {
    return Map.of("mean", mean, "deviation", deviation, "count", count, "gaps", gaps);
  }

  Statistic start() {
    Adaptation.requireNotDone(isAdapted(), NAME);
    return new Moments((int) mean.shape().elementCount());
  }

  /** Welford's method, which gives exactly 0 for a constant and is not upset by a large mean. */
  private final class Moments implements Statistic {
    private final long[] present;
    private final double[] means;
    private final double[] squares;
    private long total;

    Moments(int width) {
      present = new long[width];
      means = new double[width];
      squares = new double[width];
    }

    @Override
    public void add(Tensor values) {
      float[] numbers = numbers(values).toFloatArray();
      total += numbers.length;
      for (int i = 0; i < numbers.length; i++) {
        if (Float.isFinite(numbers[i])) {
          int at = i % means.length;
          double difference = numbers[i] - means[at];
          means[at] += difference / (double) ++present[at];
          squares[at] += difference * (numbers[i] - means[at]);
        }
      }
    }

    @Override
    public void finish() {
      double[] deviations = new double[means.length];
      Arrays.setAll(deviations, at -> Math.sqrt(squares[at] / (double) Math.max(present[at], 1)));
      mean.assign(Tf.tensor(mean.shape(), means).cast(DType.FLOAT32));
      deviation.assign(Tf.tensor(mean.shape(), deviations).cast(DType.FLOAT32));
      gaps.assign(total - Arrays.stream(present).sum());
      count.assign(total);
    }
  }
}
