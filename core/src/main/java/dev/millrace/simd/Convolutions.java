package dev.millrace.simd;

import java.util.Arrays;

/** Chooses how a float32 convolution, or one of its gradients, is computed. No size may be zero. */
public final class Convolutions {
  private Convolutions() {}

  /** A gradient of a convolution, planned for one shape. */
  @FunctionalInterface
  public interface Gradient {
    /**
     * Overwrites {@code result}, given the output's gradient and the convolution's other operand.
     */
    void run(Workers workers, float[] gradient, float[] other, float[] result);
  }

  /**
   * Plans a convolution.
   *
   * @param constantFilter allows Winograd's method. In training, its larger rounding error would
   *     more often tip a ReLU or a maximum, and so send a whole gradient elsewhere.
   */
  public static Contraction forward(ConvolutionShape shape, boolean constantFilter) {
    if (shape.isDepthwise()) {
      return shape.groupOut() == 1
          ? new DepthwiseConvolution(shape)
          : new MultipliedDepthwise(shape);
    }
    return constantFilter
        ? dense(shape, shape.filter())
        : new DirectConvolution(shape, shape.filter());
  }

  private static Contraction dense(ConvolutionShape shape, Matrices filter) {
    return WinogradTiles.suit(shape)
        ? new WinogradConvolution(shape, filter)
        : new DirectConvolution(shape, filter);
  }

  public static Gradient inputGradient(ConvolutionShape shape) {
    if (shape.isDepthwise()) {
      return shape.groupOut() == 1
          ? new DepthwiseConvolution(shape).inputGradient()
          : new MultipliedDepthwise(shape).inputGradient();
    }
    if (shape.isStrided()) {
      return (workers, gradient, filter, result) ->
          scatterPatches(shape, workers, gradient, filter, result);
    }
    Contraction reversed = dense(shape.reversed(), shape.reversedFilter());
    return (workers, gradient, filter, result) ->
        reversed.run(workers, gradient, Weights.of(filter), result, Epilogue.NONE);
  }

  public static Gradient filterGradient(ConvolutionShape shape) {
    if (shape.isDepthwise()) {
      return shape.groupOut() == 1
          ? new DepthwiseConvolution(shape)::filterGradient
          : new MultipliedDepthwise(shape)::filterGradient;
    }
    if (WinogradTiles.suit(shape)) {
      return new WinogradFilterGradient(shape);
    }
    Patches patches = new Patches(shape);
    Product product = new Product(patches.matrices().transposed(), shape.output(), shape.filter());
    return (workers, gradient, input, result) -> {
      float[] padded = patches.open(workers, input);
      product.run(workers, padded, Weights.of(gradient), result, Epilogue.NONE);
      patches.close(padded);
    };
  }

  /** Computes the gradients of some patches at a time by a product, and adds each to its place. */
  private static void scatterPatches(
      ConvolutionShape shape, Workers workers, float[] gradient, float[] filter, float[] result) {
    int taps = shape.taps();
    int groupIn = shape.groupIn();
    int patch = taps * shape.inChannels();
    int chunk = Math.min(shape.pixels(), Math.max(80, (1 << 17) / patch));
    Product whole = patchGradients(shape, chunk);
    Weights packed = new Weights(whole.packToScratch(workers, filter), true);
    float[] patches = Scratch.take(chunk * patch);
    Arrays.fill(result, 0, shape.inputSize(), 0);
    for (int first = 0; first < shape.pixels(); first += chunk) {
      int count = Math.min(chunk, shape.pixels() - first);
      Product product = count == chunk ? whole : patchGradients(shape, count);
      product.run(workers, gradient, first * shape.outChannels(), packed, patches, Epilogue.NONE);
      for (int i = 0; i < count * taps; i++) {
        int source = shape.source(first + i / taps, i % taps);
        for (int group = 0; group < shape.groups() && source >= 0; group++) {
          int from = i / taps * patch + (group * taps + i % taps) * groupIn;
          int at = source * shape.inChannels() + group * groupIn;
          DenseLoops.BEST.add(
              result,
              at,
              patches,
              from,
              result,
              at,
              groupIn,
              Float.NEGATIVE_INFINITY,
              Float.POSITIVE_INFINITY);
        }
      }
    }
    Scratch.give(patches);
    Scratch.give(packed.values);
  }

  private static Product patchGradients(ConvolutionShape shape, int pixels) {
    int width = shape.taps() * shape.groupIn();
    Matrices output = shape.output();
    return new Product(
        new Matrices(output.batch(), Axis.of(pixels, shape.outChannels()), output.columns()),
        shape.filter().transposed(),
        new Matrices(
            Axis.of(shape.groups(), width),
            Axis.of(pixels, shape.groups() * width),
            Axis.of(width, 1)));
  }
}
