package dev.millrace.kernel.random;

import static dev.millrace.host.Arguments.require;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;

/** Draws class indices from rows of unnormalised log-probabilities. */
final class Multinomial {
  private Multinomial() {}

  static void register(Kernels kernels) {
    new RandomSource.NodeState().add(kernels, "Multinomial", Multinomial::shape, Multinomial::run);
    new RandomSource.Seed(2)
        .add(kernels, "StatelessMultinomial", Multinomial::shape, Multinomial::run);
  }

  private static void shape(ShapeContext shapes) {
    Shape logits = shapes.input(0, 2);
    shapes.input(1, 0);
    require(logits.size(1) != 0, "The logits, of shape %s, need at least one class.", logits);
    shapes.setOutput(0, Shape.of(logits.size(0)).concat(shapes.shapeValue(1)));
  }

  private static void run(KernelCall call, RandomSource.Streams streams) {
    HostTensor out = call.output(0);
    int rows = out.dim(0);
    int samples = out.dim(1);
    double[] logits = call.input(0).toDoubles();
    double[] cumulative = new double[call.input(0).dim(1)];
    var words = new Words(streams.reserveOutputs(call, 8L * rows * Math.ceilDiv(samples, 4)));
    int[] classes = new int[out.size()];
    for (int row = 0; row < rows; row++) {
      double total = accumulate(logits, row * cumulative.length, cumulative);
      for (int i = 0; i < samples; i++) {
        classes[row * samples + i] =
            firstAbove(cumulative, words.nextUniform(DType.FLOAT64) * total);
      }
    }
    out.store(classes);
  }

  /** Writes running sums of a row's weights, of which logits that are not finite have none. */
  private static double accumulate(double[] logits, int start, double[] cumulative) {
    double max = Double.NEGATIVE_INFINITY;
    for (int i = 0; i < cumulative.length; i++) {
      if (Double.isFinite(logits[start + i])) {
        max = Math.max(max, logits[start + i]);
      }
    }
    double total = 0;
    for (int i = 0; i < cumulative.length; i++) {
      if (Double.isFinite(logits[start + i])) {
        total += Math.exp(logits[start + i] - max);
      }
      cumulative[i] = total;
    }
    return total;
  }

  private static int firstAbove(double[] sorted, double value) {
    int low = 0;
    for (int high = sorted.length; low < high; ) {
      int middle = (low + high) >>> 1;
      if (sorted[middle] > value) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
}
