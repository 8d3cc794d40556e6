package dev.millrace.cpu.convolution;

import dev.millrace.cpu.loops.RowLoop;
import dev.millrace.cpu.product.Matrices;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.expr.RowFormula;
import dev.millrace.host.Storage;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import java.util.List;

/**
 * The part of {@link WideConvolution} for a filter of one channel to each channel, whose matrices
 * would have one column. Vectors run along the channels instead. Images are padded.
 */
final class WideDepthwise {
  // The three tensors. Any of them is a sum of products of the other two.
  private static final int IMAGE = 0;
  private static final int FILTER = 1;
  private static final int OUTPUT = 2;

  private final ConvolutionShape shape;
  private final Matrices windows;
  private final RowLoop addProduct;

  WideDepthwise(ConvolutionShape shape, Matrices windows, DType dtype) {
    this.shape = shape;
    this.windows = windows;
    Expr sum = Expr.input(0, dtype).mul(Expr.input(1, dtype)).add(Expr.input(2, dtype));
    Formula formula = Formula.of("AddProduct", List.of(dtype, dtype, dtype), List.of(sum));
    addProduct = RowLoop.of(new RowFormula(formula, 0, 0));
  }

  void forward(Workers workers, Object image, Object filter, Object result) {
    Object[] tensors = {image, filter, result};
    Storage.clear(result, 0, shape.outputSize());
    workers.forRanges(
        lines(), cost(lines()), (from, to) -> add(OUTPUT, tensors, from, to, 0, shape.taps()));
  }

  void filterGradient(Workers workers, Object gradient, Object image, Object result) {
    Object[] tensors = {image, result, gradient};
    Storage.clear(result, 0, shape.filterSize());
    workers.forRanges(
        shape.taps(), cost(shape.taps()), (from, to) -> add(FILTER, tensors, 0, lines(), from, to));
  }

  /** Adds to {@code sums}. */
  void addInputGradient(Workers workers, Object gradient, Object filter, Object sums) {
    Object[] tensors = {sums, filter, gradient};
    int each = lines() / shape.batch();
    workers.forRanges(
        shape.batch(),
        cost(shape.batch()),
        (from, to) -> add(IMAGE, tensors, from * each, to * each, 0, shape.taps()));
  }

  private int lines() {
    return shape.pixels() / shape.width().output();
  }

  private long cost(int parts) {
    return (long) shape.outputSize() * shape.taps() / parts;
  }

  /** Adds to one tensor the terms of some taps in some lines of the output. */
  private void add(int target, Object[] tensors, int fromLine, int toLine, int fromTap, int toTap) {
    int channels = shape.inChannels();
    int width = shape.width().output();
    int[] order = {(target + 1) % 3, (target + 2) % 3, target, target};
    int[] strides = {shape.width().stride() * channels, 0, channels};
    Object[] arrays = new Object[order.length];
    int[] steps = new int[order.length];
    for (int i = 0; i < order.length; i++) {
      arrays[i] = tensors[order[i]];
      steps[i] = strides[order[i]];
    }
    int[] starts = new int[tensors.length];
    int[] offsets = new int[order.length];
    for (int line = fromLine; line < toLine; line++) {
      for (int tap = fromTap; tap < toTap; tap++) {
        starts[IMAGE] = windows.offset(0, line * width, tap);
        starts[FILTER] = tap * channels;
        starts[OUTPUT] = line * width * channels;
        for (int i = 0; i < order.length; i++) {
          offsets[i] = starts[order[i]];
        }
        addProduct.run(arrays, offsets, steps, width, channels);
      }
    }
  }
}
