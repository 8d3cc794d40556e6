package dev.millrace.benchmarks;

import dev.millrace.Context;
import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.TracedFunction;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A float32 product of 1024 x 1024 x 1024 with constant weights, on one thread and on two. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 4, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls open() first.
public class LargeProduct {
  private static final int SIZE = 1024;

  @Param({"1", "2"})
  int threads;

  private Context context;
  private Tensor input;
  private TracedFunction<Tensor> product;

  @Setup
  public void open() {
    Rng random = Rng.seeded(1);
    Tensor weights = random.normal(SIZE, SIZE);
    context = Context.builder().threads(threads).build();
    input = random.normal(SIZE, SIZE);
    product = Tf.function((Tensor x) -> x.matmul(weights));
  }

  @TearDown
  public void close() {
    context.close();
  }

  @Benchmark
  public Tensor multiply() {
    return context.run(() -> product.call(input));
  }
}
