package dev.millrace.kernel.signal;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.fourier.RealFourier;
import dev.millrace.cpu.fourier.Sequences;
import dev.millrace.graph.Attributes;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.host.Storage;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** The magnitudes of the Fourier transforms of overlapping, Hann-windowed slices of audio. */
final class AudioSpectrogram implements Kernel {
  private final int windowSize;
  private final int stride;
  private final boolean squared;

  /** Made on first use, when the audio has shown that the window is of a size that can exist. */
  private final LastPlan<Integer, double[]> window = new LastPlan<>(AudioSpectrogram::hann);

  private final LastPlan<Integer, RealFourier> fourier = new LastPlan<>(RealFourier::new);

  AudioSpectrogram(KernelSetup setup) {
    Attributes attrs = setup.attrs();
    this.windowSize = attrs.getInt("window_size");
    this.stride = attrs.getInt("stride");
    this.squared = attrs.getBoolean("magnitude_squared");
  }

  static void register(Kernels kernels) {
    kernels.add("AudioSpectrogram", AudioSpectrogram::shape, AudioSpectrogram::new);
  }

  static void shape(ShapeContext shapes) {
    Shape audio = shapes.input(0, 2);
    int window = shapes.attrs().getInt("window_size");
    int stride = shapes.attrs().getInt("stride");
    require(window > 1, "window_size must be at least 2, but is %d.", window);
    require(stride > 0, "stride must be positive, but is %d.", stride);
    long samples = audio.size(0);
    long slices = samples < 0 ? -1 : samples < window ? 0 : 1 + (samples - window) / stride;
    shapes.setOutput(0, Shape.of(audio.size(1), slices, Long.highestOneBit(window - 1L) + 1));
  }

  private static double[] hann(int size) {
    double[] weights = new double[size];
    Arrays.setAll(weights, i -> 0.5 - 0.5 * Math.cos(2 * Math.PI * i / size));
    return weights;
  }

  @Override
  public void run(KernelCall call) {
    HostTensor out = call.output(0);
    if (out.size() == 0) {
      return;
    }
    float[] audio = call.input(0).floats();
    int channels = out.dim(0);
    int slices = out.dim(1);
    int bins = out.dim(2);
    double[] weights = window.get(windowSize);
    RealFourier plan = fourier.get(Storage.sizeOf(Shape.of(2, bins - 1)));
    int rows = channels * slices;
    plan.forGroups(
        call.workers(),
        rows,
        (frame, first) -> {
          Sequences samples = frame.samples;
          int used = Math.min(samples.lanes, rows - first);
          Arrays.fill(samples.re, 0);
          Arrays.fill(samples.im, 0);
          for (int lane = 0, row = first; lane < used; lane++, row++) {
            int start = row % slices * stride * channels + row / slices;
            for (int i = 0; i < weights.length; i++) {
              double[] part = i % 2 == 0 ? samples.re : samples.im;
              part[i / 2 * samples.lanes + lane] = audio[start + i * channels] * weights[i];
            }
          }
          Sequences spectrum = frame.forward();
          for (int lane = 0; lane < used; lane++) {
            writeMagnitudes(spectrum, lane, out.floats(), (first + lane) * bins);
          }
        });
  }

  private void writeMagnitudes(Sequences x, int lane, float[] out, int start) {
    for (int at = lane, to = start; at < x.re.length; at += x.lanes, to++) {
      float power = (float) (x.re[at] * x.re[at] + x.im[at] * x.im[at]);
      out[to] = squared ? power : (float) Math.sqrt(power);
    }
  }
}
