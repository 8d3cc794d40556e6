package dev.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.graph.Attributes;
import dev.millrace.graph.Node;
import dev.millrace.graph.Output;
import dev.millrace.host.HostTensor;
import dev.millrace.runtime.Engine;
import dev.millrace.runtime.EngineOptions;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** Runs single ops for tests, with dirty, over-long buffers and audited shape rules. */
public final class Ops {
  private static final EngineOptions OPTIONS = EngineOptions.defaults().withAudits(true);
  private static final Ops SHARED = withThreads(1);

  private final Engine engine;

  private Ops(Engine engine) {
    this.engine = engine;
  }

  /** Returns a runner with its own resources and this many threads. */
  public static Ops withThreads(int threads) {
    return new Ops(new Engine(OPTIONS.withThreads(threads).withOptimization(false)));
  }

  /** Runs an op on one thread. Type and length attributes follow from the inputs. */
  public static HostTensor[] run(String op, Attributes attrs, HostTensor... inputs) {
    return SHARED.call(op, attrs, inputs);
  }

  /** Runs an op and returns its first output. */
  public static HostTensor one(String op, Attributes attrs, HostTensor... inputs) {
    return run(op, attrs, inputs)[0];
  }

  /** Runs an op with default attributes and returns its first output. */
  public static HostTensor one(String op, HostTensor... inputs) {
    return one(op, Attributes.NONE, inputs);
  }

  public HostTensor[] call(String op, Attributes attrs, HostTensor... inputs) {
    var graph = new Graphs();
    Output[] arguments = Arrays.stream(inputs).map(graph::feed).toArray(Output[]::new);
    Node node = graph.node(op, attrs, arguments);
    return graph.run(engine, node.outputs(), List.of(node));
  }

  /** Returns seeded float32 values in [-1, 1). */
  public static HostTensor random(long seed, long... dims) {
    var random = new SplittableRandom(seed);
    HostTensor tensor = HostTensor.zeros(DType.FLOAT32, Shape.of(dims));
    for (int i = 0; i < tensor.size(); i++) {
      tensor.floats()[i] = random.nextFloat(-1, 1);
    }
    return tensor;
  }

  /** Asserts equal dtypes and shapes, and values within {@code tolerance * (1 + |expected|)}. */
  public static void assertClose(HostTensor actual, HostTensor expected, double tolerance) {
    assertThat(actual.toString()).isEqualTo(expected.toString());
    if (!expected.dtype().isFloating()) {
      assertThat(actual.kept().array()).isEqualTo(expected.kept().array());
      return;
    }
    double[] got = actual.toDoubles();
    double[] want = expected.toDoubles();
    for (int i = 0; i < want.length; i++) {
      if (Double.compare(got[i], want[i]) != 0
          && !(Math.abs(got[i] - want[i]) <= tolerance * (1 + Math.abs(want[i]))
              && Double.isFinite(want[i]))) {
        throw new AssertionError(
            "Element " + i + " of " + actual + " is " + got[i] + ", not " + want[i]);
      }
    }
  }
}
