package dev.millrace.cpu.loops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.expr.Expr;
import dev.millrace.expr.Formula;
import dev.millrace.host.HostTensor;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ScatterLoopProperties {
  private static final List<DType> DTYPES =
      List.of(DType.FLOAT32, DType.FLOAT64, DType.FLOAT16, DType.INT32, DType.INT64, DType.INT16);

  @Property(tries = 120, seed = "1")
  void scalarAndVectorCodeMatchANaiveLoop(@ForAll long seed) {
    var random = new SplittableRandom(seed);
    DType dtype = DTYPES.get(random.nextInt(DTYPES.size()));
    List<DType> types = Collections.nCopies(3, dtype);
    List<Expr> x = Formula.inputs(types);
    // The result depends on the order of the updates.
    Expr next = x.get(1).mul(x.get(2)).sub(x.get(0));
    ScatterLoop loop = ScatterLoop.of(Formula.of("Alternating", types, List.of(next)));

    int width = random.nextInt(1, 70);
    int count = random.nextInt(1, 20);
    int[] targets = random.ints(count, -1, 5).toArray();
    int[] sources = random.nextBoolean() ? null : random.ints(count, 0, count).toArray();
    double[] updates = random.ints((long) count * width, -5, 6).asDoubleStream().toArray();
    double[] factors = random.ints(count, -3, 4).asDoubleStream().toArray();
    double[] expected = new double[5 * width];
    for (int i = 0; i < count; i++) {
      for (int k = 0; k < width && targets[i] >= 0 && targets[i] < 4; k++) {
        int at = targets[i] * width + k;
        expected[at] =
            updates[(sources == null ? i : sources[i]) * width + k] * factors[i] - expected[at];
      }
    }
    for (int lanes : loop.fills(width) ? new int[] {1, loop.lanes()} : new int[] {1}) {
      HostTensor actual = HostTensor.zeros(dtype, Shape.of(expected.length));
      Object[] arrays = {
        actual.array(),
        vector(dtype, updates).array(),
        vector(dtype, factors).array(),
        actual.array()
      };
      loop.generate(lanes).run(arrays, targets, sources, count, width, 0, 4, lanes);
      assertThat(actual.toDoubles())
          .as("%s on %d lanes", dtype, lanes)
          .containsExactly(expected, within(0.0));
    }
  }

  private static HostTensor vector(DType dtype, double[] values) {
    return HostTensor.of(dtype, Shape.of(values.length), values);
  }
}
