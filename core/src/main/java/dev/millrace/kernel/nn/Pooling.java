package dev.millrace.kernel.nn;

import dev.millrace.cpu.loops.ColumnLoop;
import dev.millrace.cpu.loops.RowSet;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.ops.SlidingWindow;
import dev.millrace.ops.SlidingWindow.Axis;
import dev.millrace.threads.Workers;
import dev.millrace.types.Shape;

/** The windows of a pooling over channels-last volumes. An image is a volume of depth 1. */
record Pooling(int batch, int channels, Axis depth, Axis height, Axis width) {
  /** Does one window. */
  @FunctionalInterface
  interface Visitor {
    /**
     * Takes the taps of a window.
     *
     * @param taps where the channels of each input position in the window start
     * @param at where the channels of the window's result start
     */
    void visit(RowSet taps, int at);
  }

  /** Returns the windows over an input, which is in the format that {@code window} names. */
  static Pooling of(SlidingWindow window, long[] sizes, Shape input, boolean centers) {
    Axis[] axes = window.axes(input, sizes, centers);
    int last = axes.length - 1;
    return new Pooling(
        input.dim(0),
        input.dim(window.channelAxis()),
        last == 2 ? axes[0] : Axis.UNIT,
        axes[last - 1],
        axes[last]);
  }

  /** Returns the visitor that runs a formula on each channel of a window. */
  Visitor visitor(ColumnLoop loop, Object... arrays) {
    return (taps, at) -> loop.run(arrays, taps, at, at, channels);
  }

  /** Returns the number of elements in one input of the batch. */
  int imageSize() {
    return depth.input() * height.input() * width.input() * channels;
  }

  /** Visits every window, for a visitor that writes nothing that another window does. */
  void forEach(Workers workers, Visitor visitor) {
    workers.forRanges(batch * lines(), lineCost(), (from, to) -> visit(from, to, visitor));
  }

  /**
   * Reduces every window. Where windows move a pixel at a time, neighbours of one size are done
   * together, as one window with all their channels.
   */
  void fold(Workers workers, ColumnLoop loop, HostTensor input, HostTensor output) {
    Object[] arrays = {input.array(), output.array()};
    int first = Math.max(0, -width.start(0));
    long end = Math.min(width.output(), width.input() - (long) width.size() - width.start(0) + 1);
    if (width.stride() > 1 || end - first < 2) {
      forEach(workers, visitor(loop, arrays));
      return;
    }
    int joined = (int) end - first;
    int line = width.output() * channels;
    Visitor visitor =
        (taps, at) ->
            loop.run(
                arrays, taps, at, at, at % line == first * channels ? joined * channels : channels);
    workers.forRanges(
        batch * lines(), lineCost(), (from, to) -> visit(from, to, first, joined, visitor));
  }

  /**
   * Visits every window, for a visitor that adds to {@code sums}, which is shaped like the input.
   */
  void scatter(Workers workers, HostTensor sums, Visitor visitor) {
    workers.forRanges(
        batch,
        2L * lines() * lineCost(),
        (from, to) -> {
          for (int image = from; image < to; image++) {
            Storage.clear(sums.array(), image * imageSize(), (image + 1) * imageSize());
            visit(image * lines(), (image + 1) * lines(), visitor);
          }
        });
  }

  /** Tells whether every input position is in exactly one window. */
  boolean isPartition() {
    return isPartition(depth) && isPartition(height) && isPartition(width);
  }

  private static boolean isPartition(Axis axis) {
    return axis.size() == axis.stride() && axis.start(axis.output()) >= axis.input();
  }

  /** Returns the number of rows of windows in one input of the batch. */
  private int lines() {
    return depth.output() * height.output();
  }

  private long lineCost() {
    return (long) width.output() * maxTaps() * (channels / 2 + 4);
  }

  private int maxTaps() {
    return Math.min(depth.size(), depth.input())
        * Math.min(height.size(), height.input())
        * Math.min(width.size(), width.input());
  }

  private void visit(int fromLine, int toLine, Visitor visitor) {
    visit(fromLine, toLine, 0, 1, visitor);
  }

  /** Of the {@code joined} windows from {@code leader} on in each line, visits only the first. */
  private void visit(int fromLine, int toLine, int leader, int joined, Visitor visitor) {
    var taps = new RowSet(maxTaps());
    for (int line = fromLine; line < toLine; line++) {
      int image = line / lines();
      int z = line / height.output() % depth.output();
      int y = line % height.output();
      int previousLeft = 0;
      int previousColumns = -1;
      for (int x = 0; x < width.output(); x += x == leader ? joined : 1) {
        int left = first(width, x);
        int columns = end(width, x) - left;
        if (columns == previousColumns) {
          taps.shift((left - previousLeft) * channels);
        } else {
          listTaps(taps, image, z, y, left, columns);
        }
        previousLeft = left;
        previousColumns = columns;
        visitor.visit(taps, (line * width.output() + x) * channels);
      }
    }
  }

  private void listTaps(RowSet taps, int image, int z, int y, int left, int columns) {
    taps.clear();
    for (int plane = first(depth, z); plane < end(depth, z); plane++) {
      int firstRow = (image * depth.input() + plane) * height.input();
      for (int row = first(height, y); row < end(height, y); row++) {
        taps.add(((firstRow + row) * width.input() + left) * channels, channels, columns);
      }
    }
  }

  private static int first(Axis axis, int output) {
    return Math.max(0, axis.start(output));
  }

  private static int end(Axis axis, int output) {
    return (int) Math.min(axis.input(), (long) axis.start(output) + axis.size());
  }
}
