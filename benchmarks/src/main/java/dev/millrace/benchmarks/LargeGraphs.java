package dev.millrace.benchmarks;

import static dev.millrace.Tf.tensor;

import dev.millrace.Graph;
import dev.millrace.Raw;
import dev.millrace.Session;
import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.autodiff.GraphGradients;
import dev.millrace.types.DType;
import dev.millrace.types.Shape;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Times each stage on graphs of 100,000 nodes, and on ones a quarter as large. It fails if the time
 * for a node grows by more than cache misses explain; a quadratic stage would show as 4.
 */
public final class LargeGraphs {
  private static final int NODES = 100_000;
  private static final double MAX_GROWTH = 2.5;
  private static final List<String> STAGES =
      List.of("build", "gradient", "export", "import", "compile and run");

  private LargeGraphs() {}

  /** Takes the names of the kinds of graph to time, or none for all. */
  public static void main(String[] args) {
    Map<String, BiFunction<Tensor, Integer, Tensor>> kinds = kinds();
    boolean isLinear = true;
    for (String name : args.length > 0 ? List.of(args) : kinds.keySet()) {
      var kind = kinds.get(name);
      if (kind == null) {
        throw new IllegalArgumentException(name + " is none of " + kinds.keySet());
      }
      var _ = seconds(kind, NODES / 16);
      List<Double> small = seconds(kind, NODES / 4);
      List<Double> large = seconds(kind, NODES);
      var line = new StringBuilder(name + ":");
      for (int i = 0; i < STAGES.size(); i++) {
        line.append(String.format(Locale.ROOT, " %s %.2f s,", STAGES.get(i), large.get(i)));
      }
      double growth = sum(large) / sum(small) / 4;
      IO.println(line + String.format(Locale.ROOT, " time for a node x%.2f", growth));
      isLinear &= growth <= MAX_GROWTH;
    }
    System.exit(isLinear ? 0 : 1);
  }

  private static Map<String, BiFunction<Tensor, Integer, Tensor>> kinds() {
    Map<String, BiFunction<Tensor, Integer, Tensor>> kinds = new LinkedHashMap<>();
    kinds.put("chain", (x, n) -> chain(x, n, Tensor::tanh));
    kinds.put("layers", (x, n) -> chain(x, n / 3, y -> y.matmul(x).add(x).relu()));
    kinds.put("constants", (x, n) -> chain(tensor(0f), n / 2, y -> y.add(1)).mul(x));
    kinds.put("fan", (x, n) -> Tf.addN(IntStream.range(0, n / 2).mapToObj(i -> x.mul(i)).toList()));
    kinds.put(
        "split",
        (x, n) ->
            Tf.concat(
                Raw.unpack(Raw.tile(x, tensor(n, 1)), n).stream().map(Raw::identity).toList(), 0));
    kinds.put("function", (x, n) -> Tf.function((Tensor y) -> chain(y, n, Tensor::tanh)).call(x));
    return kinds;
  }

  private static Tensor chain(Tensor start, int length, UnaryOperator<Tensor> link) {
    Tensor y = start;
    for (int i = 0; i < length; i++) {
      y = link.apply(y);
    }
    return y;
  }

  private static List<Double> seconds(BiFunction<Tensor, Integer, Tensor> kind, int nodes) {
    List<Double> times = new ArrayList<>();
    var graph = new Graph();
    Tensor x = graph.placeholder("x", DType.FLOAT32, Shape.of(1, 1));
    Tensor y = timed(times, () -> graph.build(() -> kind.apply(x, nodes)));
    Tensor slope = timed(times, () -> GraphGradients.of(graph, y).add(x).get(x));
    byte[] bytes = timed(times, graph::toGraphDef);
    try (var session = new Session(timed(times, () -> Graph.fromGraphDef(bytes)))) {
      var _ =
          timed(
              times,
              () ->
                  session
                      .feed("x", Tf.ones(1, 1))
                      .fetchAll(graph.nodeOf(y).name(), graph.nodeOf(slope).name()));
    }
    return times;
  }

  /** Counts this thread's time alone, which leaves out the collector and other processes. */
  private static <T> T timed(List<Double> times, Supplier<T> stage) {
    long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    T result = stage.get();
    times.add((ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9);
    return result;
  }

  private static double sum(List<Double> times) {
    return times.stream().mapToDouble(Double::doubleValue).sum();
  }
}
