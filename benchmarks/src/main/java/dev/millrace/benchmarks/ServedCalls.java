package dev.millrace.benchmarks;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.fs.FileOps;
import dev.millrace.model.SavedModel;
import dev.millrace.serving.Batching;
import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ModelSource;
import dev.millrace.serving.ServedModel;
import dev.millrace.types.DType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Threads call a network of four dense layers with one row each: directly, and through a repository
 * with and without batching. The ways take turns, and each figure is that of the median round.
 */
public final class ServedCalls {
  private static final int LAYERS = 4;
  private static final int ROUNDS = 3;
  private static final Duration ROUND = Duration.ofSeconds(2);

  private record Way(Thread.Builder threads, UnaryOperator<Tensor> call) {}

  private record Round(double callsPerSecond, double p99Millis) {}

  private ServedCalls() {}

  /** Takes the width of the layers and the number of callers: by default 1,024 and 64. */
  public static void main(String[] args)
      throws IOException, InterruptedException, ExecutionException {
    int width = args.length > 0 ? Integer.parseInt(args[0]) : 1024;
    int callers = args.length > 1 ? Integer.parseInt(args[1]) : 64;
    Path base = Files.createTempDirectory("millrace-served");
    try (var repository = ModelRepository.create()) {
      save(base.resolve("1"), width);
      ServedModel batched = repository.watch("batched", base);
      ServedModel alone =
          repository.watch(ModelSource.of("alone", base).withBatching(Batching.off()));
      ServedModel timed = batched.withTimeout(Duration.ofSeconds(10));
      Map<String, Way> ways = new LinkedHashMap<>();
      ways.put("SavedModel.call", new Way(Thread.ofPlatform(), alone.savedModel()::call));
      ways.put("no batching", new Way(Thread.ofPlatform(), alone::call));
      ways.put("batching", new Way(Thread.ofPlatform(), batched::call));
      ways.put("  with a time-out", new Way(Thread.ofPlatform(), timed::call));
      ways.put("  on virtual threads", new Way(Thread.ofVirtual(), batched::call));
      ways.put("  with futures", new Way(Thread.ofVirtual(), row -> batched.callAsync(row).join()));
      race(ways, callers, Rng.seeded(0).normal(1, width));
    } finally {
      FileOps.deleteTree(base).orThrow();
    }
  }

  private static void save(Path folder, int width) {
    Rng random = Rng.seeded(1);
    List<Variable> weights =
        Stream.generate(() -> Tf.variable(random.normal(width, width).div(Math.sqrt(width))))
            .limit(LAYERS)
            .toList();
    Variable bias = Tf.variable(random.normal(width));
    var network =
        Tf.function((Tensor x) -> {
          Tensor y = x;
          for (Variable matrix : weights) {
            y = y.matmul(matrix).add(bias).relu();
          }
          return y;
        });
    SavedModel.save(folder, network.trace(TensorSpec.of("x", DType.FLOAT32, -1, width)));
  }

  private static void race(Map<String, Way> ways, int callers, Tensor row)
      throws InterruptedException, ExecutionException {
    Map<String, List<Round>> rounds = new LinkedHashMap<>();
    for (int round = 0; round <= ROUNDS; round++) {
      for (Map.Entry<String, Way> way : ways.entrySet()) {
        Round result = time(way.getValue(), callers, row);
        if (round > 0) {
          rounds.computeIfAbsent(way.getKey(), _ -> new ArrayList<>()).add(result);
        }
      }
    }
    double direct = 0;
    for (Map.Entry<String, List<Round>> way : rounds.entrySet()) {
      way.getValue().sort((a, b) -> Double.compare(a.callsPerSecond, b.callsPerSecond));
      Round median = way.getValue().get(ROUNDS / 2);
      direct = direct == 0 ? median.callsPerSecond : direct;
      IO.println(
          String.format(
              Locale.ROOT,
              "%-22s %,10.0f calls/s  %5.2f times the first  p99 %8.3f ms",
              way.getKey(),
              median.callsPerSecond,
              median.callsPerSecond / direct,
              median.p99Millis));
    }
  }

  private static Round time(Way way, int callers, Tensor row)
      throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    Callable<LongStream> caller =
        () -> {
          LongStream.Builder times = LongStream.builder();
          for (long before = System.nanoTime(); before - start < ROUND.toNanos(); ) {
            var _ = way.call.apply(row);
            long after = System.nanoTime();
            times.add(after - before);
            before = after;
          }
          return times.build();
        };
    List<LongStream> results = new ArrayList<>();
    try (var threads = Executors.newThreadPerTaskExecutor(way.threads.factory())) {
      for (Future<LongStream> result :
          threads.invokeAll(Stream.generate(() -> caller).limit(callers).toList())) {
        results.add(result.get());
      }
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    long[] times = results.stream().flatMapToLong(each -> each).sorted().toArray();
    return new Round(times.length / seconds, times[(int) (times.length * 0.99)] / 1e6);
  }
}
