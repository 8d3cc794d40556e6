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
    List<Window> axes = op.axes().stream().map(CudnnConvolutions::evenlyPadded).toList();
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

    DeviceTensor image = op.image();
    if (problem.shape().inputSize() > image.size()) {
      var padded =
          new Convolution(
              problem.shape(), op.channelsFirst(), op.target(), image, filter, op.output());
      image = call.allocate(DType.FLOAT32, padded.imageShape());
      View own = View.of(op.image().reshape(op.imageShape()));
      View.fill(call, image, 0);
      own.copyTo(call, new View(image, own.sizes(), 0, View.of(image).strides()));
    }

    if (!tuner.run(call, problem, List.of(image, filter, op.output()), rival)) {
      return false;
    }
    if (op.target() == Target.FILTER) {
      View.of(filter).copyTo(call, ownFilter);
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

  void close() {
    cudnn.close();
  }
}
