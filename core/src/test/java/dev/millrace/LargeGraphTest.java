package dev.millrace;

import static dev.millrace.Tf.tensor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.autodiff.GraphGradients;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Exports, imports, compiles and runs large graphs on a stack that a frame for each node would
 * overflow. {@code benchmarks/run large-graphs} shows that the time is linear.
 */
class LargeGraphTest {
  private static final int STACK_BYTES = 256 << 10;
  private static final int LARGE = 100_000;
  private static final int MODERATE = 6000;

  private final Graph graph = new Graph();
  private final Tensor x = graph.placeholder("x", DType.FLOAT32, Shape.of(1, 1));

  /** Returns a tensor's value where x is 2, after a round trip through a GraphDef. */
  private float run(Supplier<Tensor> result) throws InterruptedException, ExecutionException {
    return onSmallStack(() -> {
      String name = graph.nodeOf(result.get()).name();
      try (var session = new Session(Graph.fromGraphDef(graph.toGraphDef()))) {
        return session.feed("x", tensor(new float[][] {{2}})).fetch(name).toFloat();
      }
    });
  }

  private static <T> T onSmallStack(Callable<T> work)
      throws InterruptedException, ExecutionException {
    var task = new FutureTask<>(work);
    Thread.ofPlatform().stackSize(STACK_BYTES).start(task);
    return task.get();
  }

  private Tensor chain(int length, UnaryOperator<Tensor> link) {
    return graph.build(() -> {
      Tensor y = x;
      for (int i = 0; i < length; i++) {
        y = link.apply(y);
      }
      return y;
    });
  }

  @Test
  void aLongChainLoads() throws Exception {
    var _ = chain(LARGE, Tensor::neg);
    assertThat(onSmallStack(() -> Graph.fromGraphDef(graph.toGraphDef())).nodes())
        .hasSize(LARGE + 1);
  }

  @Test
  void aChainRuns() throws Exception {
    assertThat(run(() -> chain(MODERATE, y -> y.add(x)))).isEqualTo(2 * (MODERATE + 1));
  }

  @Test
  void theGradientOfAChain() throws Exception {
    assertThat(run(() -> GraphGradients.of(graph, chain(MODERATE, Tensor::neg)).add(x).get(x)))
        .isEqualTo(1);
  }

  @Test
  void transposesBeforeAProduct() throws Exception {
    assertThat(run(() -> graph.build(() -> chain(MODERATE, Tensor::transpose).matmul(x))))
        .isEqualTo(4);
  }

  @Test
  void aWideNodeWhoseInputsAreAllReplaced() throws Exception {
    List<Tensor> terms =
        graph.build(() ->
            IntStream.range(0, MODERATE)
                .mapToObj(i -> i % 2 == 0 ? Raw.identity(x) : x.square())
                .toList());
    assertThat(run(() -> graph.build(() -> Tf.addN(terms)))).isEqualTo(3 * MODERATE);
  }
}
