package dev.millrace.kernel.image;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.graph.ShapeContext;
import dev.millrace.graph.ShapeRule;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;

/** Conversions between RGB and HSV, and changes of hue, saturation and contrast. */
final class ColorKernels {
  private static final int PIXELS_AT_ONCE = 512;
  private static final int COST_PER_PIXEL = 15;

  /** Of a formula's inputs, the fourth is one value for all pixels. */
  private static final int UNIFORM_INPUTS = 1 << 3;

  private ColorKernels() {}

  static void register(Kernels kernels) {
    ShapeRule colors =
        shapes -> shapes.setOutput(0, threeChannels(shapes.inputOfRankAtLeast(0, 1)));
    kernels.add("RGBToHSV", colors, _ -> mapping("RGBToHSV"));
    kernels.add("HSVToRGB", colors, _ -> mapping("HSVToRGB"));
    ShapeRule adjusted = shapes -> shapes.setOutput(0, threeChannels(adjustedImages(shapes)));
    kernels.add("AdjustHue", adjusted, _ -> mapping("AdjustHue"));
    kernels.add("AdjustSaturation", adjusted, _ -> mapping("AdjustSaturation"));
    kernels.addPlain(
        "AdjustContrastv2",
        shapes -> shapes.setOutput(0, adjustedImages(shapes)),
        AdjustContrast::run);
  }

  private static Shape adjustedImages(ShapeContext shapes) {
    shapes.input(1, 0);
    return shapes.inputOfRankAtLeast(0, 3);
  }

  private static Shape threeChannels(Shape images) {
    long channels = images.size(-1);
    require(channels < 0 || channels == 3, "Expected 3 channels, but the shape is %s.", images);
    return images.with(-1, 3);
  }

  private static Kernel mapping(String op) {
    Loop loop = Loops.of(ColorFormulas.of(op)).get(UNIFORM_INPUTS);
    return call -> {
      HostTensor input = call.input(0);
      HostTensor output = call.output(0);
      boolean isNative = input.dtype() == DType.FLOAT32 || input.dtype() == DType.FLOAT64;
      Object in = isNative ? input.array() : input.toDoubles();
      Object out = isNative ? output.array() : in;
      double amount = call.inputCount() > 1 ? call.input(1).asDouble() : 0;
      call.workers()
          .forRanges(
              input.size() / 3, COST_PER_PIXEL, (from, to) -> map(loop, amount, in, out, from, to));
      if (!isNative) {
        output.store(out);
      }
    };
  }

  /** Takes some pixels at a time apart into channels, on which the loop runs in place. */
  private static void map(Loop loop, double amount, Object in, Object out, int from, int to) {
    double[][] planes = new double[3][Math.min(PIXELS_AT_ONCE, to - from)];
    Object[] operands = {
      planes[0], planes[1], planes[2], new double[] {amount}, planes[0], planes[1], planes[2]
    };
    int[] offsets = new int[operands.length];
    for (int first = from; first < to; first += PIXELS_AT_ONCE) {
      int count = Math.min(PIXELS_AT_ONCE, to - first);
      for (int c = 0; c < 3; c++) {
        load(in, 3 * first + c, count, planes[c]);
      }
      Arrays.fill(offsets, 0);
      loop.run(operands, offsets, count);
      for (int c = 0; c < 3; c++) {
        store(planes[c], count, out, 3 * first + c);
      }
    }
  }

  private static void load(Object pixels, int at, int count, double[] plane) {
    if (pixels instanceof float[] floats) {
      for (int i = 0; i < count; i++) {
        plane[i] = floats[at + 3 * i];
      }
    } else {
      for (int i = 0; i < count; i++) {
        plane[i] = ((double[]) pixels)[at + 3 * i];
      }
    }
  }

  private static void store(double[] plane, int count, Object pixels, int at) {
    if (pixels instanceof float[] floats) {
      for (int i = 0; i < count; i++) {
        floats[at + 3 * i] = (float) plane[i];
      }
    } else {
      for (int i = 0; i < count; i++) {
        ((double[]) pixels)[at + 3 * i] = plane[i];
      }
    }
  }
}
