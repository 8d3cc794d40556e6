package dev.millrace.cpu.convolution;

import dev.millrace.cpu.product.Axis;
import dev.millrace.cpu.product.Matrices;
import dev.millrace.cpu.product.WideProducts;
import dev.millrace.host.Storage;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A convolution and its gradients as {@link WideProducts}, on arrays of any one dtype that those
 * take. Each method overwrites its result, and asks {@code scratch} for working arrays by length.
 */
public final class WideConvolution {
  private final ConvolutionShape shape;
  private final Patches patches;
  private final Matrices filters;
  private final Matrices outputs;
  private final @Nullable WideDepthwise depthwise;

  /** No size may be zero. */
  public WideConvolution(ConvolutionShape shape, DType dtype) {
    this.shape = shape;
    patches = new Patches(shape);
    filters = Convolutions.filterMatrices(shape);
    outputs = Convolutions.outputMatrices(shape);
    boolean oneToOne = shape.groups() > 1 && shape.groupIn() == 1 && shape.groupOut() == 1;
    depthwise = oneToOne ? new WideDepthwise(shape, patches.matrices(), dtype) : null;
  }

  public void forward(
      Workers workers, IntFunction<Object> scratch, Object input, Object filter, Object result) {
    Object padded = padded(workers, scratch, input);
    if (depthwise != null) {
      depthwise.forward(workers, padded, filter, result);
    } else {
      WideProducts.multiply(workers, patches.matrices(), padded, filters, filter, outputs, result);
    }
  }

  public void filterGradient(
      Workers workers, IntFunction<Object> scratch, Object gradient, Object input, Object result) {
    Matrices windows = patches.matrices().transposed();
    Object padded = padded(workers, scratch, input);
    if (depthwise != null) {
      depthwise.filterGradient(workers, gradient, padded, result);
    } else {
      WideProducts.multiply(workers, windows, padded, outputs, gradient, filters, result);
    }
  }

  public void inputGradient(
      Workers workers, IntFunction<Object> scratch, Object gradient, Object filter, Object result) {
    Object sums = patches.isPadded() ? scratch.apply(patches.size()) : result;
    Storage.clear(sums, 0, patches.size());
    if (depthwise != null) {
      depthwise.addInputGradient(workers, gradient, filter, sums);
    } else {
      addInputGradient(workers, gradient, filter, sums);
    }
    if (patches.isPadded()) {
      patches.unpad(sums, result);
    }
  }

  /** Adds one tap at a time, since no two windows have the same tap in the same place. */
  private void addInputGradient(Workers workers, Object gradient, Object filter, Object sums) {
    int channels = shape.outChannels();
    int width = shape.width().output();
    int[] batch = {shape.pixels() / width, shape.groups()};
    var lines =
        new Matrices(
            Axis.of(batch, new int[] {width * channels, shape.groupOut()}),
            Axis.of(width, channels),
            outputs.columns());
    Matrices places = patches.firstTaps();
    Axis groups = Axis.of(batch, new int[] {0, shape.groupOut()});
    int[] inputs = {shape.groupIn()};
    for (int tap = 0; tap < shape.taps(); tap++) {
      int first = tap * shape.groupIn();
      Axis weights = Axis.of(first * channels, inputs, new int[] {channels});
      Axis place = Axis.of(patches.matrices().columns().offset(first), inputs, new int[] {1});
      WideProducts.multiply(
          workers,
          WideProducts.Update.ADD,
          lines,
          gradient,
          new Matrices(groups, outputs.columns(), weights),
          filter,
          new Matrices(places.batch(), places.rows(), place),
          sums);
    }
  }

  private Object padded(Workers workers, IntFunction<Object> scratch, Object input) {
    if (!patches.isPadded()) {
      return input;
    }
    Object copy = scratch.apply(patches.size());
    patches.pad(workers, input, copy);
    return copy;
  }
}
