package dev.millrace.accelerator.cuda;

import dev.millrace.accelerator.lowering.Convolution;
import dev.millrace.accelerator.lowering.Convolution.Target;
import dev.millrace.accelerator.lowering.View;
import dev.millrace.ops.ConvolutionShape;
import dev.millrace.ops.Window;
import dev.millrace.spi.DeviceCall;
import dev.millrace.spi.DeviceTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.stream.Stream;

/** Convolutions by cuDNN, with TensorFlow's filters and padding rearranged as it needs them. */
final class CudnnConvolutions {
  private final Cudnn cudnn;
  private final CudnnTuner tuner;

  CudnnConvolutions(Cudnn cudnn, Queue queue) {
    this.cudnn = cudnn;
    this.tuner = new CudnnTuner(cudnn, queue);
  }

  /**
   * Tells whether cuDNN has an engine for a convolution that beats its rival, and if so runs it.
   */
  boolean run(DeviceCall call, Convolution op, Runnable rival) {
    ConvolutionShape shape = op.shape();
    List<Window> axes =
        Stream.of(shape.depth(), shape.height(), shape.width())
            .map(CudnnConvolutions::evenlyPadded)
            .toList();
    if (!axes.stream().allMatch(CudnnConvolutions::givesItsOutputs)) {
      return false;
    }
    var even =
        new ConvolutionShape(
            shape.batch(),
            axes.get(0),
            axes.get(1),
            axes.get(2),
            shape.inChannels(),
            shape.outChannels(),
            shape.groups());
    var problem = new CudnnProblem(even, op.channelsFirst(), op.target());
    return !tuner.hasLost(problem) && run(call, op, problem, rival);
  }

  private boolean run(DeviceCall call, Convolution op, CudnnProblem problem, Runnable rival) {
    ConvolutionShape shape = op.shape();
    View ownFilter =
        View.of(op.filter().reshape(Shape.of(shape.taps(), shape.groupIn(), shape.outChannels())));
    ownFilter = op.channelsFirst() ? ownFilter.permute(2, 1, 0) : ownFilter.permute(2, 0, 1);
    DeviceTensor filter =
        op.target() == Target.FILTER
            ? call.allocate(DType.FLOAT32, Shape.of(ownFilter.sizes()))
            : ownFilter.pack(call);

    Shape ownSizes = imageShape(shape, op.channelsFirst());
    Shape evenSizes = imageShape(problem.shape(), op.channelsFirst());
    boolean grows = !ownSizes.equals(evenSizes);
    DeviceTensor image = grows ? call.allocate(DType.FLOAT32, evenSizes) : op.image();
    View ownImage = View.of(op.image().reshape(ownSizes));
    View corner = new View(image, ownImage.sizes(), 0, View.of(image.reshape(evenSizes)).strides());
    if (grows && op.target() != Target.IMAGE) {
      View.fill(call, image, 0);
      ownImage.copyTo(call, corner);
    }

    if (!tuner.run(call, problem, List.of(image, filter, op.output()), rival)) {
      return false;
    }
    if (op.target() == Target.FILTER) {
      View.of(filter).copyTo(call, ownFilter);
    } else if (grows && op.target() == Target.IMAGE) {
      corner.copyTo(call, ownImage);
    }
    return true;
  }

  /** Makes any padding after an axis, beyond as much as there is before it, part of the input. */
  private static Window evenlyPadded(Window w) {
    int input = Math.max(w.input(), w.extent() - 2 * w.before());
    return new Window(input, w.size(), w.stride(), w.dilation(), w.before(), w.output());
  }

  /** With less padding after an axis than before it, cuDNN would compute more outputs. */
  private static boolean givesItsOutputs(Window w) {
    return w.before() >= 0 && w.input() + 2 * w.before() - w.extent() < w.stride();
  }

  private static Shape imageShape(ConvolutionShape shape, boolean channelsFirst) {
    Shape volume = Shape.of(shape.depth().input(), shape.height().input(), shape.width().input());
    Shape channels = Shape.of(shape.inChannels());
    return Shape.of(shape.batch())
        .concat(channelsFirst ? channels.concat(volume) : volume.concat(channels));
  }

  void close() {
    cudnn.close();
  }
}
