package dev.millrace.kernel.signal;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.fourier.Fourier;
import dev.millrace.cpu.fourier.Lines;
import dev.millrace.cpu.fourier.RealFourier;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.kernel.StridedCopy;
import dev.millrace.ops.Dimensions;
import dev.millrace.threads.Workers;
import dev.millrace.types.Shape;
import java.util.ArrayList;
import java.util.List;

/** Complex and real Fourier transforms over the last one, two or three axes of a tensor. */
final class FourierKernels {
  private final int axes;
  private final List<LastPlan<Integer, Fourier>> plans = new ArrayList<>();
  private final LastPlan<Integer, RealFourier> realPlan = new LastPlan<>(RealFourier::new);

  private FourierKernels(int axes) {
    this.axes = axes;
    for (int i = 0; i < axes; i++) {
      plans.add(new LastPlan<>(Fourier::of));
    }
  }

  static void register(Kernels kernels) {
    register(kernels, 1, "FFT", "IFFT", "RFFT", "IRFFT");
    register(kernels, 2, "FFT2D", "IFFT2D", "RFFT2D", "IRFFT2D");
    register(kernels, 3, "FFT3D", "IFFT3D", "RFFT3D", "IRFFT3D");
  }

  private static void register(
      Kernels kernels, int axes, String fft, String ifft, String rfft, String irfft) {
    ShapeRule same = shapes -> shapes.setOutput(0, shapes.inputOfRankAtLeast(0, axes));
    kernels.add(fft, same, _ -> new FourierKernels(axes)::forward);
    kernels.add(ifft, same, _ -> new FourierKernels(axes)::inverse);
    kernels.add(rfft, s -> realShape(s, axes, true), _ -> new FourierKernels(axes)::realForward);
    kernels.add(irfft, s -> realShape(s, axes, false), _ -> new FourierKernels(axes)::realInverse);
  }

  private static void realShape(ShapeContext shapes, int axes, boolean forward) {
    Shape input = shapes.inputOfRankAtLeast(0, axes);
    require(
        shapes.input(1).isCompatibleWith(Shape.of(axes)),
        "fft_length must have shape [%d], not %s.",
        axes,
        shapes.input(1));
    Shape lengths = shapes.shapeValue(1);
    Shape output = input;
    for (int axis = -axes; axis < 0; axis++) {
      long length = lengths.size(axis);
      long bins = axis == -1 && length > 0 ? length / 2 + 1 : length;
      require(
          input.size(axis) <= 0 || input.size(axis) >= (forward ? length : bins),
          "An input of shape %s is too short for fft_length %s.",
          input,
          lengths);
      output = output.with(axis, forward ? bins : length);
    }
    shapes.setOutput(0, output);
  }

  private void forward(KernelCall call) {
    transformAxes(call.input(0), call.output(0), -1, false, call.workers());
  }

  private void inverse(KernelCall call) {
    transformAxes(call.input(0), call.output(0), -1, true, call.workers());
  }

  private void realForward(KernelCall call) {
    if (answeredEmpty(call)) {
      return;
    }
    HostTensor out = call.output(0);
    int length = call.input(1).ints()[axes - 1];
    HostTensor in = crop(call, out.shape().with(-1, length));
    RealFourier plan = realPlan.get(length);
    var samples = new Lines(in, length, 1);
    var bins = new Lines(out, plan.bins(), 1);
    plan.forGroups(
        call.workers(),
        samples.count(),
        (frame, first) -> {
          samples.read(first, frame.samples);
          bins.write(first, frame.forward(), 1);
        });
    transformAxes(out, out, -2, false, call.workers());
  }

  private void realInverse(KernelCall call) {
    if (answeredEmpty(call)) {
      return;
    }
    HostTensor out = call.output(0);
    int length = out.dim(-1);
    RealFourier plan = realPlan.get(length);
    HostTensor in = crop(call, out.shape().with(-1, plan.bins()));
    HostTensor spectrum = axes == 1 ? in : call.scratch(in.dtype(), in.shape());
    transformAxes(in, spectrum, -2, true, call.workers());
    var bins = new Lines(spectrum, plan.bins(), 1);
    var samples = new Lines(out, length, 1);
    plan.forGroups(
        call.workers(),
        samples.count(),
        (frame, first) -> {
          bins.read(first, frame.spectrum);
          samples.write(first, frame.inverse(), 1.0 / length);
        });
  }

  private static boolean answeredEmpty(KernelCall call) {
    boolean empty = call.input(0).size() == 0 || call.outputShape(0).elementCount() == 0;
    if (empty) {
      call.zeroedOutput(0);
    }
    return empty;
  }

  /** Returns the leading corner of the first input. */
  private static HostTensor crop(KernelCall call, Shape shape) {
    HostTensor in = call.input(0);
    if (in.shape().equals(shape)) {
      return in;
    }
    HostTensor corner = call.scratch(in.dtype(), shape);
    int[] from = Dimensions.strides(in.shape());
    StridedCopy.copy(
        shape.dims(), in.array(), 0, from, corner.array(), 0, Dimensions.strides(shape));
    return corner;
  }

  /** Transforms along {@code innermost}, which counts from the end, and the op's axes before it. */
  private void transformAxes(
      HostTensor in, HostTensor out, int innermost, boolean inverse, Workers workers) {
    for (int axis = innermost; axis >= -axes && out.size() > 0; axis--) {
      transformAxis(axis == innermost ? in : out, out, axis, inverse, workers);
    }
  }

  private void transformAxis(
      HostTensor in, HostTensor out, int axis, boolean inverse, Workers workers) {
    int length = out.dim(axis);
    int stride = Dimensions.product(out.shape(), out.rank() + axis + 1, out.rank());
    Fourier plan = plans.get(axes + axis).get(length);
    var from = new Lines(in, length, stride);
    var to = new Lines(out, length, stride);
    plan.forGroups(
        workers,
        to.count(),
        (frame, first) -> {
          from.read(first, frame.input);
          to.write(first, inverse ? frame.inverse() : frame.forward(), inverse ? 1.0 / length : 1);
        });
  }
}
