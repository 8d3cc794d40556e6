package dev.millrace.cpu.convolution;

import dev.millrace.ops.ConvolutionShape;

/** A float64 convolution and its gradients, straight from the definition. */
final class DoubleConvolutions {
  private DoubleConvolutions() {}

  /** One input value, with the row of the filter and the row of the output that it meets. */
  private interface Term {
    void add(int input, int filter, int output);
  }

  static double[] forward(ConvolutionShape shape, double[] input, double[] filter) {
    double[] output = new double[shape.outputSize()];
    int width = shape.groupOut();
    forEachTerm(shape, (x, w, y) -> addScaled(input[x], filter, w, output, y, width));
    return output;
  }

  static double[] inputGradient(ConvolutionShape shape, double[] gradient, double[] filter) {
    double[] result = new double[shape.inputSize()];
    int width = shape.groupOut();
    forEachTerm(
        shape,
        (x, w, y) -> {
          for (int j = 0; j < width; j++) {
            result[x] += gradient[y + j] * filter[w + j];
          }
        });
    return result;
  }

  static double[] filterGradient(ConvolutionShape shape, double[] gradient, double[] input) {
    double[] result = new double[shape.filterSize()];
    int width = shape.groupOut();
    forEachTerm(shape, (x, w, y) -> addScaled(input[x], gradient, y, result, w, width));
    return result;
  }

  private static void addScaled(double scale, double[] x, int xo, double[] y, int yo, int count) {
    for (int j = 0; j < count; j++) {
      y[yo + j] += scale * x[xo + j];
    }
  }

  private static void forEachTerm(ConvolutionShape shape, Term term) {
    int groupIn = shape.groupIn();
    int out = shape.outChannels();
    for (int pixel = 0; pixel < shape.pixels(); pixel++) {
      for (int tap = 0; tap < shape.taps(); tap++) {
        int source = shape.source(pixel, tap);
        for (int c = 0; c < shape.inChannels() && source >= 0; c++) {
          int first = c / groupIn * shape.groupOut();
          term.add(
              source * shape.inChannels() + c,
              (tap * groupIn + c % groupIn) * out + first,
              pixel * out + first);
        }
      }
    }
  }
}
