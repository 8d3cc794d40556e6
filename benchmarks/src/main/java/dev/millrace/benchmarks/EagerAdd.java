package dev.millrace.benchmarks;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.tensorflow.EagerSession;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

/**
 * One eager add of two vectors of 4 floats, which measures the cost of dispatch. Neither side reads
 * its result, and TensorFlow Java frees its results between iterations, outside the timing.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
public class EagerAdd {
  private static final float[] A = {1, 2, 3, 4};
  private static final float[] B = {5, 6, 7, 8};

  /** Millrace's operands. */
  @State(Scope.Thread)
  public static class Ours {
    Tensor a = Tf.tensor(A);
    Tensor b = Tf.tensor(B);
  }

  /** TensorFlow Java's session and operands. */
  @State(Scope.Thread)
  @SuppressWarnings("NullAway.Init") // JMH calls open() first.
  public static class Theirs {
    EagerSession session;
    Ops tf;
    Operand<TFloat32> a;
    Operand<TFloat32> b;

    @Setup(Level.Iteration)
    public void open() {
      session = EagerSession.create();
      tf = Ops.create(session);
      a = tf.constant(A);
      b = tf.constant(B);
    }

    @TearDown(Level.Iteration)
    public void close() {
      session.close();
    }
  }

  @Benchmark
  public Tensor millrace(Ours state) {
    return state.a.add(state.b);
  }

  @Benchmark
  public Operand<TFloat32> tensorFlowJava(Theirs state) {
    return state.tf.math.add(state.a, state.b);
  }
}
