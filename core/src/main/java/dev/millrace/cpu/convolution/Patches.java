package dev.millrace.cpu.convolution;

import dev.millrace.cpu.loops.Scratch;
import dev.millrace.cpu.product.Axis;
import dev.millrace.cpu.product.Matrices;
import dev.millrace.host.Storage;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import dev.millrace.threads.Workers;
import java.util.Arrays;

/** A convolution's input as matrices with a row for each window, over a padded copy if need be. */
final class Patches {
  private final ConvolutionShape shape;
  private final boolean padded;
  private final int planes;
  private final int rows;
  private final int line;
  private final Matrices matrices;

  Patches(ConvolutionShape shape) {
    this.shape = shape;
    Window d = shape.depth();
    Window h = shape.height();
    Window w = shape.width();
    int channels = shape.inChannels();
    padded = d.isPadded() || h.isPadded() || w.isPadded();
    planes = padded ? d.extent() : d.input();
    rows = padded ? h.extent() : h.input();
    line = Math.multiplyExact(padded ? w.extent() : w.input(), channels);
    int plane = Math.multiplyExact(rows, line);
    Axis windows =
        Axis.of(
            new int[] {shape.batch(), d.output(), h.output(), w.output()},
            new int[] {
              planes * plane, d.stride() * plane, h.stride() * line, w.stride() * channels
            });
    Axis taps =
        Axis.of(
            new int[] {d.size(), h.size(), w.size(), shape.groupIn()},
            new int[] {d.dilation() * plane, h.dilation() * line, w.dilation() * channels, 1});
    matrices = new Matrices(Axis.of(shape.groups(), shape.groupIn()), windows, taps);
  }

  /** The layout of what {@link #open} returns. */
  Matrices matrices() {
    return matrices;
  }

  /** The first tap of each window, as a matrix for each line of windows and each group. */
  Matrices firstTaps() {
    Window d = shape.depth();
    Window h = shape.height();
    int plane = rows * line;
    return new Matrices(
        Axis.of(
            new int[] {shape.batch(), d.output(), h.output(), shape.groups()},
            new int[] {planes * plane, d.stride() * plane, h.stride() * line, shape.groupIn()}),
        Axis.of(shape.width().output(), shape.width().stride() * shape.inChannels()),
        Axis.of(shape.groupIn(), 1));
  }

  /** The input, or a padded copy of it; to be handed to {@link #close} afterwards. */
  float[] open(Workers workers, float[] input) {
    if (!padded) {
      return input;
    }
    float[] copy = Scratch.take(size());
    pad(workers, input, copy);
    return copy;
  }

  /** Tells whether {@link #matrices} describes a padded copy, and not the input itself. */
  boolean isPadded() {
    return padded;
  }

  /** The number of elements that {@link #matrices} ranges over. */
  int size() {
    return Math.multiplyExact(Math.multiplyExact(shape.batch(), planes * rows), line);
  }

  /** Fills a padded copy of the input. Both are arrays of one type. */
  void pad(Workers workers, Object input, Object copy) {
    workers.forRanges(
        shape.batch() * planes * rows,
        line,
        (from, to) -> {
          for (int i = from; i < to; i++) {
            int z = i / rows % planes - shape.depth().before();
            padLine(
                input, i / rows / planes, z, i % rows - shape.height().before(), copy, i * line);
          }
        });
  }

  /** Zeros laid out as {@link #open} would, to add patches to and then hand to {@link #crop}. */
  float[] openSums(float[] input) {
    int size = size();
    float[] sums = padded ? Scratch.take(size) : input;
    Arrays.fill(sums, 0, size, 0);
    return sums;
  }

  /** Moves sums to the input's own layout, without the padding. */
  void crop(float[] sums, float[] input) {
    if (padded) {
      unpad(sums, input);
      Scratch.give(sums);
    }
  }

  /** The reverse of {@link #pad}. Elements that no window reads become zero. */
  void unpad(Object sums, Object input) {
    Window w = shape.width();
    int channels = shape.inChannels();
    int height = shape.height().input();
    int length = w.input() * channels;
    for (int row = 0; row < shape.inputSize() / length; row++) {
      int y = row % height + shape.height().before();
      int z = row / height % shape.depth().input() + shape.depth().before();
      int count =
          y < rows && z < planes ? Math.clamp(w.extent() - w.before(), 0, w.input()) * channels : 0;
      if (count > 0) {
        int source =
            ((row / height / shape.depth().input() * planes + z) * rows + y) * line
                + w.before() * channels;
        System.arraycopy(sums, source, input, row * length, count);
      }
      Storage.clear(input, row * length + count, (row + 1) * length);
    }
  }

  void close(float[] opened) {
    if (padded) {
      Scratch.give(opened);
    }
  }

  /** Writes one row of an image, which may lie wholly in the padding, with its zeros. */
  private void padLine(Object input, int image, int z, int y, Object to, int at) {
    Window w = shape.width();
    int channels = shape.inChannels();
    int start = Math.clamp(w.before(), 0, w.extent());
    boolean inside = shape.depth().contains(z) && shape.height().contains(y);
    int end = inside ? Math.clamp((long) w.before() + w.input(), start, w.extent()) : start;
    Storage.clear(to, at, at + start * channels);
    if (end > start) {
      int row = (image * shape.depth().input() + z) * shape.height().input() + y;
      System.arraycopy(
          input,
          (row * w.input() + start - w.before()) * channels,
          to,
          at + start * channels,
          (end - start) * channels);
    }
    Storage.clear(to, at + end * channels, at + w.extent() * channels);
  }
}
