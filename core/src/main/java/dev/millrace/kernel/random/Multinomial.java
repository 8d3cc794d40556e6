package dev.millrace.kernel.random;

import static dev.millrace.host.Arguments.require;

import dev.millrace.cpu.loops.Loop;
import dev.millrace.cpu.loops.Loops;
import dev.millrace.cpu.random.Philox;
import dev.millrace.expr.Elementary;
import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.graph.ShapeContext;
import dev.millrace.host.HostTensor;
import dev.millrace.kernel.KernelCall;
import dev.millrace.kernel.Kernels;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Draws class indices from rows of unnormalised log-probabilities. */
final class Multinomial {
  private static final Map<DType, Loop> WIDEN = new ConcurrentHashMap<>();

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
    HostTensor logits = call.input(0);
    int width = logits.dim(1);
    Philox stream = streams.reserveOutputs(call, 8L * rows * Math.ceilDiv(samples, 4));
    Loop widen = WIDEN.computeIfAbsent(logits.dtype(), Multinomial::widening);
    int[] classes = new int[out.size()];
    call.workers()
        .forRanges(
            rows,
            8L * width + 100L * samples,
            (from, to) -> {
              double[] cumulative = new double[width];
              var words = new Words(stream);
              long before = (long) from * samples; // Each sample takes half a block.
              words.seek(before / 2);
              if (before % 2 == 1) {
                var _ = words.nextLong();
              }
              for (int row = from; row < to; row++) {
                widen.run(logits.array(), row * width, cumulative, 0, width);
                double total = accumulate(cumulative);
                for (int i = 0; i < samples; i++) {
                  classes[row * samples + i] =
                      firstAbove(cumulative, words.nextUniform(DType.FLOAT64) * total);
                }
              }
            });
    out.store(classes);
  }

  /** Logits that are not finite have no weight. */
  private static Loop widening(DType dtype) {
    Expr x = Expr.input(0, dtype).cast(DType.FLOAT64);
    Expr logit = x.less(Double.POSITIVE_INFINITY).select(x, x.constant(Double.NEGATIVE_INFINITY));
    return Loops.of(Formula.of("FiniteLogits", List.of(dtype), List.of(logit))).get(0);
  }

  /** Replaces logits by the running sums of their weights. */
  private static double accumulate(double[] values) {
    double max = -Double.MAX_VALUE;
    for (double value : values) {
      if (value > max) {
        max = value;
      }
    }
    Weights.LOOP.run(values, 0, new double[] {max}, 0, values, 0, values.length);
    double total = 0;
    for (int i = 0; i < values.length; i++) {
      total += values[i];
      values[i] = total;
    }
    return total;
  }

  /** The loop from logits and their maximum to weights, which is generated on first use. */
  private static final class Weights {
    static final Loop LOOP = loop();

    private static Loop loop() {
      List<DType> types = List.of(DType.FLOAT64, DType.FLOAT64);
      List<Expr> in = Formula.inputs(types);
      Expr weight = Elementary.exp(in.get(0).sub(in.get(1)));
      return Loops.of(Formula.of("LogitWeights", types, List.of(weight))).get(0b10);
    }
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
