package dev.millrace.kernel.reduction;

import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.Kernel;
import dev.millrace.kernel.KernelSetup;
import dev.millrace.kernel.Kernels;
import dev.millrace.ops.Dimensions;
import dev.millrace.types.DType;

/** Running sums, products and log-sum-exps along one axis. */
final class Scans {
  private Scans() {}

  static void register(Kernels kernels) {
    kernels.add("Cumsum", Scans::shape, setup -> prepare(setup, Reducer.SUM));
    kernels.add("Cumprod", Scans::shape, setup -> prepare(setup, Reducer.PRODUCT));
    kernels.add("CumulativeLogsumexp", Scans::shape, setup -> prepare(setup, Reducer.LOG_SUM_EXP));
  }

  private static void shape(ShapeContext shapes) {
    shapes.input(1, 0);
    shapes.setOutput(0, shapes.inputOfRankAtLeast(0, 1));
  }

  private static Kernel prepare(KernelSetup setup, Reducer reducer) {
    boolean exclusive = setup.attrs().getBoolean("exclusive");
    boolean reverse = setup.attrs().getBoolean("reverse");
    return call -> {
      HostTensor input = call.input(0);
      int axis = Dimensions.axis(call.input(1).asLong(), input.rank());
      HostTensor output = call.output(0);
      if (input.size() == 0) {
        return;
      }
      int length = input.dim(axis);
      int inner = Dimensions.product(input.shape(), axis + 1, input.rank());
      int step = reverse ? -inner : inner;
      boolean sumsFloats = reducer == Reducer.SUM && input.dtype() == DType.FLOAT32;
      Totals totals = sumsFloats ? null : Totals.of(reducer, input, output);
      call.workers()
          .forRanges(
              input.size() / (length * inner),
              4L * length * inner,
              (from, to) -> {
                for (int outer = from; outer < to; outer++) {
                  int at = (outer * length + (reverse ? length - 1 : 0)) * inner;
                  if (totals == null) {
                    sumFloats(input.floats(), output.floats(), at, step, length, exclusive);
                    continue;
                  }
                  if (!exclusive) {
                    totals.add(at, at, inner);
                  }
                  for (int k = 1; k < length; k++, at += step) {
                    totals.extend(at + step, at, exclusive ? at : at + step, inner);
                  }
                }
              });
      if (totals != null) {
        totals.finish();
      }
    };
  }

  /** Sums down rows that are a step apart. Only the latest totals are kept in float64. */
  private static void sumFloats(
      float[] x, float[] y, int at, int step, int length, boolean exclusive) {
    int width = Math.abs(step);
    if (width == 1) {
      double total = 0;
      for (int k = 0; k < length; k++, at += step) {
        double before = total;
        total += x[at];
        y[at] = (float) (exclusive ? before : total);
      }
      return;
    }
    double[] totals = new double[width];
    for (int k = 0; k < length; k++, at += step) {
      for (int i = 0; i < width; i++) {
        double before = totals[i];
        totals[i] = before + x[at + i];
        y[at + i] = (float) (exclusive ? before : totals[i]);
      }
    }
  }
}
