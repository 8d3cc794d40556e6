package dev.millrace.cpu.convolution;

import dev.millrace.cpu.loops.Scratch;
import dev.millrace.cpu.product.Axis;
import dev.millrace.cpu.product.Contraction;
import dev.millrace.cpu.product.Epilogue;
import dev.millrace.cpu.product.Matrices;
import dev.millrace.cpu.product.Weights;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import dev.millrace.threads.Workers;
import java.util.Arrays;

/** A convolution in which each channel has a filter of its own, and its gradients. */
final class DepthwiseConvolution implements Contraction {
  private final ConvolutionShape shape;
  private final int channels;
  private final Patches patches;

  DepthwiseConvolution(ConvolutionShape shape) {
    this.shape = shape;
    patches = new Patches(shape);
    channels = shape.inChannels();
  }

  @Override
  public void run(
      Workers workers, float[] input, Weights filter, float[] output, Epilogue epilogue) {
    int width = shape.width().output();
    long cost = (long) width * channels * shape.taps() / 2;
    if (DepthwiseRow.suits(shape) && epilogue.residual() == null) {
      workers.forRanges(
          shape.pixels() / width,
          cost,
          (from, to) -> slideRows(input, filter.values(), output, epilogue, from, to));
      return;
    }

    float[] padded = patches.open(workers, input);
    workers.forRanges(
        shape.pixels() / width,
        cost,
        (from, to) ->
            sumWindows(
                patches.matrices(),
                padded,
                filter.values(),
                output,
                epilogue,
                from * width,
                to * width));
    patches.close(padded);
  }

  private void slideRows(
      float[] input, float[] filter, float[] output, Epilogue epilogue, int from, int to) {
    Window height = shape.height();
    int line = shape.width().input() * channels;
    int outLine = shape.width().output() * channels;
    float[] zeros = Scratch.zeros(line);
    DepthwiseRow row = new DepthwiseRow(shape, filter, output, epilogue);
    for (int i = from; i < to; i++) {
      for (int tap = 0; tap < height.size(); tap++) {
        int source = height.source(i % height.output(), tap);
        row.rows[tap] = height.contains(source) ? input : zeros;
        row.rowOffsets[tap] =
            height.contains(source) ? (i / height.output() * height.input() + source) * line : 0;
      }
      row.yOffset = i * outLine;
      row.run();
      epilogue.activate(output, row.yOffset, row.yOffset + outLine);
    }
  }

  private void sumWindows(
      Matrices patches,
      float[] input,
      float[] filter,
      float[] output,
      Epilogue epilogue,
      int from,
      int to) {
    int width = shape.width().output();
    int[] taps = new int[shape.taps()];
    Arrays.setAll(taps, patches.columns()::offset);
    var sums =
        new RowProducts(
            input, taps, shape.width().stride() * channels, filter, output, channels, width);
    for (int pixel = from; pixel < to; pixel += width) {
      sums.xOffset = patches.rows().offset(pixel);
      sums.yOffset = pixel * channels;
      sums.run();
      epilogue.applyTo(output, sums.yOffset, sums.yOffset + width * channels, channels);
    }
  }

  /** Convolves the gradient, spread out by the strides, with the filter turned around. */
  Convolutions.Gradient inputGradient() {
    int taps = shape.taps();
    ConvolutionShape reversed =
        new ConvolutionShape(
                shape.batch(),
                unstrided(shape.depth()),
                unstrided(shape.height()),
                unstrided(shape.width()),
                channels,
                channels,
                channels)
            .reversed();
    var convolution = new DepthwiseConvolution(reversed);
    return (workers, gradient, filter, result) -> {
      float[] turned = Scratch.take(taps * channels);
      for (int tap = 0; tap < taps; tap++) {
        System.arraycopy(filter, tap * channels, turned, (taps - 1 - tap) * channels, channels);
      }
      float[] spread = shape.isStrided() ? spread(gradient, reversed) : Scratch.NONE;
      convolution.run(
          workers,
          shape.isStrided() ? spread : gradient,
          Weights.of(turned),
          result,
          Epilogue.NONE);
      Scratch.give(spread);
      Scratch.give(turned);
    };
  }

  private static Window unstrided(Window w) {
    return new Window(
        w.input(), w.size(), 1, w.dilation(), w.before(), (w.output() - 1) * w.stride() + 1);
  }

  private float[] spread(float[] gradient, ConvolutionShape target) {
    float[] spread = Scratch.take(target.inputSize());
    Arrays.fill(spread, 0, target.inputSize(), 0);
    int line = target.width().input() * channels;
    int plane = target.height().input() * line;
    Axis places =
        Axis.of(
            new int[] {
              shape.batch(), shape.depth().output(), shape.height().output(), shape.width().output()
            },
            new int[] {
              target.depth().input() * plane,
              shape.depth().stride() * plane,
              shape.height().stride() * line,
              shape.width().stride() * channels
            });
    for (int pixel = 0; pixel < places.size(); pixel++) {
      System.arraycopy(gradient, pixel * channels, spread, places.offset(pixel), channels);
    }
    return spread;
  }

  /** Sums a block of pixels at a time, for a whole row of taps. */
  void filterGradient(Workers workers, float[] gradient, float[] input, float[] result) {
    Matrices windows = patches.matrices();
    float[] padded = patches.open(workers, input);
    boolean byLines = NineTaps.suit(shape);
    if (byLines && NineTaps.LOOP.usesVectors(9L * shape.outputSize())) {
      NineTaps.run(workers, shape, windows, padded, gradient, result);
      patches.close(padded);
      return;
    }
    Arrays.fill(result, 0, shape.filterSize(), 0);
    int pixels = shape.pixels();
    int size = shape.width().size();
    int line = size * channels;
    int block = byLines ? shape.width().output() : Math.max(16, 4096 / channels);
    workers.forRanges(
        shape.taps() / size,
        (long) pixels * line,
        (from, to) -> {
          var sums =
              new RowProducts(
                  padded,
                  new int[block],
                  shape.width().dilation() * channels,
                  gradient,
                  Scratch.take(line),
                  channels,
                  size);
          for (int first = 0; first < pixels; first += block) {
            sums.terms = Math.min(block, pixels - first);
            sums.wOffset = first * channels;
            for (int i = 0; i < sums.terms; i++) {
              sums.xOffsets[i] = windows.rows().offset(first + i);
            }
            for (int row = from; row < to; row++) {
              sums.xOffset = windows.columns().offset(row * size);
              sums.run();
              Epilogue.NONE.addAndClamp(result, row * line, sums.y, 0, result, row * line, line);
            }
          }
          Scratch.give(sums.y);
        });
    patches.close(padded);
  }
}
