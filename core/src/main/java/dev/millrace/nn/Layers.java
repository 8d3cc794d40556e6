package dev.millrace.nn;

import dev.millrace.Padding;
import dev.millrace.Rng;
import dev.millrace.Tf;
import dev.millrace.nn.checks.Arguments;
import dev.millrace.nn.checks.Axes;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Makes layers, whose first weights and dropout follow from one seed and the order in which they
 * are made. Formulas and defaults are those of Keras 3. Images are {@code [batch, height, width,
 * channels]} and sequences {@code [batch, time, features]}.
 *
 * {@snippet :
 * var nn = Layers.seeded(1);
 * Layer model = nn.sequence(
 *     nn.conv2d(16, 3).then(Tensor::relu), nn.maxPool2d(2), nn.flatten(), nn.dropout(0.2), nn.dense(10));
 * }
 *
 * <p>A layer creates its variables when it is first called or {@link Layer#build built}, in the
 * dtype of that input and for the size of its last axis. Any thread may call a layer.
 */
public final class Layers {
  private static final double NORM_EPSILON = 1e-3;

  private final Random seeds;
  private final @Nullable Initializer initializer;
  private final boolean hasBias;

  private Layers(Random seeds, @Nullable Initializer initializer, boolean hasBias) {
    this.seeds = seeds;
    this.initializer = initializer;
    this.hasBias = hasBias;
  }

  /** Returns a maker of layers that start alike in every run. */
  public static Layers seeded(long seed) {
    return new Layers(new Random(seed), null, true);
  }

  /** Returns a maker whose kernels and embeddings start otherwise. It shares this one's seeds. */
  public Layers withInitializer(Initializer replacement) {
    return new Layers(seeds, replacement, hasBias);
  }

  /** Returns a maker whose kernels come without a bias. It shares this one's seeds. */
  public Layers withoutBias() {
    return new Layers(seeds, initializer, false);
  }

  private KernelSetup setup() {
    return new KernelSetup(
        Objects.requireNonNullElse(initializer, Initializer.glorotUniform()),
        seeds.nextLong(),
        hasBias);
  }

  /** Returns a layer that calls these in turn. */
  public Layer sequence(Layer... layers) {
    return sequence(List.of(layers));
  }

  /** Returns a layer that calls these in turn. */
  public Layer sequence(List<? extends Layer> layers) {
    return new Sequence(List.copyOf(layers));
  }

  /** Multiplies the last axis by a {@code kernel}, and adds a {@code bias}. */
  public Layer dense(int units) {
    Arguments.positive("number of units", units);
    return new Dense(units, setup());
  }

  /** Returns a convolution that keeps the height and the width: stride 1, and {@code SAME}. */
  public Layer conv2d(int filters, int size) {
    return conv2d(filters, size, 1, Padding.SAME);
  }

  /** Convolves images with a square {@code kernel}, and adds a {@code bias}. */
  public Layer conv2d(int filters, int size, int stride, Padding padding) {
    Arguments.positive("number of filters", filters);
    checkWindow(size, stride);
    return new Convolution(filters, size, stride, padding, setup());
  }

  /** Takes the maximum of square windows that do not overlap. */
  public Layer maxPool2d(int size) {
    return maxPool2d(size, size, Padding.VALID);
  }

  /** Takes the maximum of square windows. */
  public Layer maxPool2d(int size, int stride, Padding padding) {
    checkWindow(size, stride);
    return Layer.of(images -> Tf.maxPool2d(images, size, stride, padding));
  }

  /** Takes the mean of square windows that do not overlap. */
  public Layer avgPool2d(int size) {
    return avgPool2d(size, size, Padding.VALID);
  }

  /** Takes the mean of square windows, without counting padding. */
  public Layer avgPool2d(int size, int stride, Padding padding) {
    checkWindow(size, stride);
    return Layer.of(images -> Tf.avgPool2d(images, size, stride, padding));
  }

  private static void checkWindow(int size, int stride) {
    Arguments.positive("size of the window", size);
    Arguments.positive("stride", stride);
  }

  /** Takes the mean over all axes between the first and the last, of images or of sequences. */
  public Layer globalAvgPool() {
    return new GlobalAvgPool();
  }

  /** Joins all axes but the first. */
  public Layer flatten() {
    return Layer.of(Axes::flatten);
  }

  /** Returns batch normalisation with a momentum of 0.99 and an epsilon of 0.001. */
  public Layer batchNorm() {
    return batchNorm(0.99, NORM_EPSILON);
  }

  /**
   * Standardises each index of the last axis over all other axes, then scales by {@code gamma} and
   * adds {@code beta}. Training uses the batch's statistics, and inference {@code moving_mean} and
   * {@code moving_variance}.
   *
   * @param momentum how much of those two each training call keeps; for a run of less than about a
   *     thousand steps, 0.9 lets them catch up
   */
  public Layer batchNorm(double momentum, double epsilon) {
    Arguments.fraction("momentum", momentum);
    Arguments.positive("epsilon", epsilon);
    return new BatchNorm(momentum, epsilon);
  }

  /** Returns layer normalisation with an epsilon of 0.001. */
  public Layer layerNorm() {
    return layerNorm(NORM_EPSILON);
  }

  /** Standardises along the last axis, then scales by {@code gamma} and adds {@code beta}. */
  public Layer layerNorm(double epsilon) {
    Arguments.positive("epsilon", epsilon);
    return new LayerNorm(epsilon);
  }

  /** In training, zeroes elements with the probability {@code rate} and scales up the rest. */
  public Layer dropout(double rate) {
    Arguments.fraction("rate", rate);
    return new Dropout(rate, Tf.eagerly(() -> Rng.seeded(seeds.nextLong())));
  }

  /**
   * Replaces each integer id, from 0 up to {@code count}, by a row of the float32 table {@code
   * embeddings}, whose gradient is sparse. By default it starts evenly between -0.05 and 0.05.
   */
  public Layer embedding(int count, int size) {
    Arguments.positive("number of ids", count);
    Arguments.positive("size", size);
    Initializer chosen = Objects.requireNonNullElse(initializer, Initializer.uniform(0.05));
    return new Embedding(
        Tf.eagerly(() ->
            Tf.variable(
                "embeddings", Initializers.draw(chosen, Shape.of(count, size), seeds.nextLong()))));
  }

  /**
   * Runs an LSTM over sequences from a state of zeros, and gives its last output: {@code [batch,
   * units]}. Its variables are {@code kernel}, {@code recurrent_kernel} and {@code bias}. For
   * padded sequences, see {@link Layer#withMask}.
   */
  public Layer lstm(int units) {
    Arguments.positive("number of units", units);
    return new Lstm(units, false, setup());
  }

  /** Like {@link #lstm}, but gives the output of every step: {@code [batch, time, units]}. */
  public Layer lstmSequence(int units) {
    Arguments.positive("number of units", units);
    return new Lstm(units, true, setup());
  }

  /** Returns multi-head attention, in which each head compares vectors of {@code headSize}. */
  public Attention attention(int heads, int headSize) {
    return attention(heads, headSize, false);
  }

  private Attention attention(int heads, int headSize, boolean causal) {
    Arguments.positive("number of heads", heads);
    Arguments.positive("size of a head", headSize);
    return new Attention(heads, headSize, causal, this::setup);
  }

  /** Like {@link #attention(int, int)}, but no position attends to a later one. */
  public Attention causalAttention(int heads, int headSize) {
    return attention(heads, headSize, true);
  }
}
