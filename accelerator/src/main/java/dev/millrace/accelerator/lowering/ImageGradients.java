package dev.millrace.accelerator.lowering;

import dev.millrace.accelerator.lowering.Convolution.Target;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The gradient of a convolution's image, as convolutions of the output's gradient. With a stride,
 * the image's positions fall into that many phases, each of which only some of the taps reach. So
 * each phase is a smaller convolution of stride 1, and no product is with a zero.
 */
final class ImageGradients {
  /**
   * The positions {@code first + i * stride} along one axis, and the taps {@code lastTap - i *
   * tapStep} that reach them.
   */
  private record Phase(int first, int stride, int lastTap, int tapStep, Window window) {
    View positions(View image, int axis) {
      return image.narrow(axis, first, window.output(), stride);
    }

    View taps(View filter, int axis) {
      return filter.narrow(axis, lastTap, window.size(), -tapStep);
    }
  }

  private ImageGradients() {}

  static void run(DeviceCall call, Convolution op) {
    List<List<Phase>> phases = op.axes().stream().map(ImageGradients::phases).toList();
    int reached = op.shape().batch() * op.shape().inChannels();
    for (List<Phase> axis : phases) {
      reached *= axis.stream().mapToInt(phase -> phase.window.output()).sum();
    }
    if (reached < op.image().size()) {
      View.fill(call, op.image(), 0);
    }
    for (Phase z : phases.get(0)) {
      for (Phase y : phases.get(1)) {
        for (Phase x : phases.get(2)) {
          run(call, op, List.of(z, y, x));
        }
      }
    }
  }

  /** Leaves out the phases that no tap reaches. */
  private static List<Phase> phases(Window w) {
    List<Phase> phases = new ArrayList<>();
    for (int first = 0; first < Math.min(w.stride(), w.input()); first++) {
      int padded = first + w.before();
      int[] taps =
          IntStream.range(0, w.size())
              .filter(tap -> (padded - tap * w.dilation()) % w.stride() == 0)
              .toArray();
      if (taps.length > 0) {
        int last = taps[taps.length - 1];
        int step = taps.length > 1 ? taps[1] - taps[0] : 1;
        int dilation = taps.length > 1 ? step * w.dilation() / w.stride() : 1;
        int before = (last * w.dilation() - padded) / w.stride();
        int count = Math.ceilDiv(w.input() - first, w.stride());
        var window = new Window(w.output(), taps.length, 1, dilation, before, count);
        phases.add(new Phase(first, w.stride(), last, step, window));
      }
    }
    return phases;
  }

  private static void run(DeviceCall call, Convolution op, List<Phase> phase) {
    ConvolutionShape shape = op.shape();
    Shape taps = Shape.of(shape.depth().size(), shape.height().size(), shape.width().size());
    Shape channels = Shape.of(shape.groupIn(), shape.groups(), shape.groupOut());
    View filter = View.of(op.filter().reshape(taps.concat(channels)));
    View positions = View.of(op.image().reshape(op.imageShape()));
    for (int axis = 0; axis < phase.size(); axis++) {
      filter = phase.get(axis).taps(filter, axis);
      positions = phase.get(axis).positions(positions, axis + (op.channelsFirst() ? 2 : 1));
    }
    var backward =
        new ConvolutionShape(
            shape.batch(),
            phase.get(0).window,
            phase.get(1).window,
            phase.get(2).window,
            shape.outChannels(),
            shape.inChannels(),
            shape.groups());
    // Each group's inputs and outputs change places.
    DeviceTensor exchanged = filter.permute(0, 1, 2, 5, 4, 3).pack(call);
    DeviceTensor result =
        shape.isStrided() ? call.allocate(DType.FLOAT32, Shape.of(positions.sizes())) : op.image();
    Convolutions.run(
        call,
        new Convolution(
            backward, op.channelsFirst(), Target.OUTPUT, op.output(), exchanged, result),
        Epilogue.none(result));
    if (shape.isStrided()) {
      View.of(result).copyTo(call, positions);
    }
  }
}
