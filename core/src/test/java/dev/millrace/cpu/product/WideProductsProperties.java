package dev.millrace.cpu.product;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cpu.jit.WarmUp;
import dev.millrace.cpu.product.WideProducts.Update;
import dev.millrace.host.HostTensor;
import dev.millrace.threads.Workers;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

class WideProductsProperties {
  private static final List<DType> TYPES =
      List.of(DType.FLOAT32, DType.FLOAT64, DType.INT32, DType.INT64);

  /** The first round takes the plain loops, unless another test has warmed the tiles up. */
  @Example
  void agreesWithTheDefinitionBeforeAndAfterWarmUp() {
    for (int seed = 0; seed < 40; seed++) {
      check(seed);
    }
    RandomFloats.warmUp(
        Stream.of(new float[0], new double[0], new int[0], new long[0])
            .flatMap(array -> ElementLoops.of(array).tiles.stream())
            .toArray(WarmUp[]::new));
    for (int seed = 0; seed < 200; seed++) {
      check(seed);
    }
  }

  /** Floating-point operands are small integers, so that every sum is exact. */
  private static void check(long seed) {
    var random = new RandomFloats(seed);
    DType dtype = TYPES.get((int) (seed % TYPES.size()));
    Update update = List.of(Update.values()).get(random.between(0, 2));
    int batch = random.oneOf(1, 1, 3);
    int m = random.oneOf(1, random.between(0, 12), random.between(13, 80));
    int k = random.oneOf(random.between(0, 9), random.between(10, 70), m < 30 ? 290 : 33);
    int n = random.oneOf(random.between(0, 17), random.between(18, 150), m < 10 ? 600 : 64);
    Matrices a = ProductProperties.layout(random, batch, m, k);
    Matrices b = ProductProperties.layout(random, batch, k, n);
    Matrices one = Matrices.block(5, m, n, n + 3);
    var c = new Matrices(Axis.of(batch, m * (n + 3)), one.rows(), one.columns());
    var source = new Random(seed);
    long[] left = values(source, dtype, batch * m * k);
    long[] right = values(source, dtype, batch * k * n);
    long[] before = values(source, dtype, 5 + batch * m * (n + 3));
    long[] expected = before.clone();
    for (int i = 0; i < batch * m * n; i++) {
      long sum = 0;
      for (int p = 0; p < k; p++) {
        sum += left[a.offset(i / n / m, i / n % m, p)] * right[b.offset(i / n / m, p, i % n)];
      }
      int at = c.offset(i / n / m, i / n % m, i % n);
      expected[at] =
          switch (update) {
            case OVERWRITE -> sum;
            case ADD -> before[at] + sum;
            case SUBTRACT -> before[at] - sum;
          };
    }
    HostTensor result = tensor(dtype, before);
    Workers workers = random.flip() ? RandomFloats.THREADS : Workers.CALLER_ONLY;
    Object x = tensor(dtype, left).array();
    WideProducts.multiply(
        workers, update, a, x, b, tensor(dtype, right).array(), c, result.array());
    assertThat(result.toLongs()).as("seed %d", seed).isEqualTo(tensor(dtype, expected).toLongs());
  }

  @Property(tries = 60, seed = "2", shrinking = ShrinkingMode.OFF)
  void dotProductsAgreeWithTheDefinition(@ForAll long seed) {
    var random = new RandomFloats(seed);
    DType dtype = TYPES.get(random.between(0, 3));
    int batch = random.oneOf(1, 6, 300);
    int m = random.oneOf(1, 6);
    int k = random.between(32, 300);
    Axis terms = Axis.of(k, 1);
    Axis rows =
        m > 1 && random.flip() ? Axis.of(new int[] {2, 3}, new int[] {k, 2 * k}) : Axis.of(m, k);
    var a = new Matrices(Axis.of(batch, m * k), rows, terms);
    var b = new Matrices(Axis.of(batch, random.oneOf(0, k)), terms, Axis.SINGLE);
    var c = new Matrices(Axis.of(batch, m), Axis.of(m, 1), Axis.SINGLE);
    var source = new Random(seed);
    long[] left = values(source, dtype, batch * m * k);
    long[] right = values(source, dtype, batch * k);
    long[] expected = new long[batch * m];
    for (int i = 0; i < expected.length * k; i++) {
      int item = i / k;
      expected[item] +=
          left[a.offset(item / m, item % m, i % k)] * right[b.offset(item / m, i % k, 0)];
    }
    HostTensor result = tensor(dtype, values(source, dtype, expected.length));
    var layout = new ProductLayout(/* swapped= */ true, a, b, c);
    DotProducts.multiply(
        RandomFloats.THREADS, layout, tensor(dtype, right), tensor(dtype, left), result);
    assertThat(result.toLongs()).isEqualTo(tensor(dtype, expected).toLongs());
  }

  private static long[] values(Random source, DType dtype, int count) {
    return (dtype.isFloating() ? source.longs(count, -50, 50) : source.longs(count)).toArray();
  }

  private static HostTensor tensor(DType dtype, long[] values) {
    return HostTensor.ofLongs(DType.INT64, Shape.of(values.length), values.clone()).cast(dtype);
  }
}
