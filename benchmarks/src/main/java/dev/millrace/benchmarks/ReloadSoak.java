package dev.millrace.benchmarks;

import dev.millrace.Rng;
import dev.millrace.Tensor;
import dev.millrace.TensorSpec;
import dev.millrace.Tf;
import dev.millrace.Variable;
import dev.millrace.model.SavedModel;
import dev.millrace.types.DType;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Eight threads call a model on batches of changing sizes, while it is replaced every two seconds
 * by a fresh load of its other version. It fails on any wrong answer, or if the last third of the
 * run needs more heap, resident memory or threads than the middle third.
 */
public final class ReloadSoak {
  private static final int CALLERS = 8;
  private static final int WIDTH = 256;
  private static final int LAYERS = 4;
  private static final int ROWS = 32;
  private static final int SAMPLES = 30;
  private static final Duration RELOAD = Duration.ofSeconds(2);
  private static final float[][] INPUTS = rows(Rng.seeded(0).normal(ROWS, WIDTH));

  private record Version(Path folder, List<float[]> answers) {}

  private record Serving(SavedModel model, Version version) {}

  private record Usage(double heapMib, double residentMib, int threads) {}

  private final AtomicLong calls = new AtomicLong();
  private final AtomicLong wrong = new AtomicLong();
  private volatile Serving serving;
  private volatile boolean isOver;

  private ReloadSoak(Version first) {
    this.serving = new Serving(SavedModel.load(first.folder), first);
  }

  /** Takes the number of seconds, which is 600 by default. */
  public static void main(String[] args) throws IOException, InterruptedException {
    var length = Duration.ofSeconds(args.length > 0 ? Long.parseLong(args[0]) : 600);
    Path folder = Files.createTempDirectory("millrace-soak");
    boolean passed;
    try {
      List<Version> versions = List.of(save(folder.resolve("1"), 1), save(folder.resolve("2"), 2));
      passed = new ReloadSoak(versions.getFirst()).run(versions, length);
    } finally {
      try (Stream<Path> files = Files.walk(folder)) {
        for (Path file : files.toList().reversed()) {
          Files.delete(file);
        }
      }
    }
    System.exit(passed ? 0 : 1);
  }

  /** Saves a network, and works out its answers in plain Java. */
  private static Version save(Path folder, long seed) {
    Rng random = Rng.seeded(seed);
    List<Variable> weights =
        Stream.generate(() -> Tf.variable(random.normal(WIDTH, WIDTH).div(16)))
            .limit(LAYERS)
            .toList();
    var network =
        Tf.function((Tensor x) -> {
          Tensor y = x;
          for (Variable matrix : weights) {
            y = y.matmul(matrix).tanh().mul(0.5).add(y);
          }
          return y;
        });
    SavedModel.save(folder, network.trace(TensorSpec.of("x", DType.FLOAT32, -1, WIDTH)));
    List<float[]> answers = new ArrayList<>(List.of(INPUTS));
    for (Variable matrix : weights) {
      float[][] values = rows(matrix.value());
      answers.replaceAll(row -> layer(row, values));
    }
    return new Version(folder, answers);
  }

  private static float[] layer(float[] row, float[][] matrix) {
    float[] result = new float[WIDTH];
    for (int j = 0; j < WIDTH; j++) {
      double sum = 0;
      for (int i = 0; i < WIDTH; i++) {
        sum += (double) row[i] * matrix[i][j];
      }
      result[j] = (float) (Math.tanh(sum) * 0.5 + row[j]);
    }
    return result;
  }

  private static float[][] rows(Tensor matrix) {
    return matrix.toArray(float[][].class);
  }

  private boolean run(List<Version> versions, Duration length)
      throws IOException, InterruptedException {
    List<Thread> callers =
        Stream.generate(() -> Thread.ofPlatform().daemon().start(this::keepCalling))
            .limit(CALLERS)
            .toList();
    List<Usage> samples = new ArrayList<>();
    long start = System.nanoTime();
    for (int loads = 1; samples.size() < SAMPLES; loads++) {
      Thread.sleep(RELOAD);
      if (System.nanoTime() - start >= length.toNanos() / SAMPLES * (samples.size() + 1)) {
        samples.add(usage());
        print(
            "%4d s: %d loads, %d calls, %d wrong; heap %.1f MiB, resident %.0f MiB, %d threads",
            (System.nanoTime() - start) / 1_000_000_000,
            loads,
            calls.get(),
            wrong.get(),
            samples.getLast().heapMib,
            samples.getLast().residentMib,
            samples.getLast().threads);
      }
      Version next = versions.get(loads % versions.size());
      serving = new Serving(SavedModel.load(next.folder), next);
    }
    isOver = true;
    for (Thread caller : callers) {
      caller.join();
    }
    boolean heap = isLevel("heap", samples, Usage::heapMib, 2);
    boolean resident = isLevel("resident", samples, Usage::residentMib, 10);
    boolean threads = isLevel("threads", samples, Usage::threads, 2);
    return heap && resident && threads && wrong.get() == 0 && calls.get() > 0;
  }

  private void keepCalling() {
    while (!isOver) {
      try {
        wrong.addAndGet(isRight(serving) ? 0 : 1);
      } catch (RuntimeException | Error e) {
        if (wrong.getAndIncrement() == 0) {
          print("A call failed: %s", e);
        }
      }
      calls.incrementAndGet();
    }
  }

  private static boolean isRight(Serving current) {
    var random = ThreadLocalRandom.current();
    int[] picked = random.ints(random.nextInt(1, ROWS), 0, ROWS).toArray();
    float[][] batch = new float[picked.length][];
    for (int i = 0; i < picked.length; i++) {
      batch[i] = INPUTS[picked[i]];
    }
    float[][] results = rows(current.model.call(Tf.tensor(batch)));
    boolean right = results.length == picked.length;
    for (int i = 0; right && i < picked.length; i++) {
      float[] answer = current.version.answers.get(picked[i]);
      for (int j = 0; j < WIDTH; j++) {
        right &= Math.abs(results[i][j] - answer[j]) <= 1e-4;
      }
    }
    return right;
  }

  /** The resident size is known on Linux only, and is 0 elsewhere. */
  private static Usage usage() throws IOException {
    System.gc();
    long heap =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getCollectionUsage() != null)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum();
    Path status = Path.of("/proc/self/status");
    double residentKib =
        (Files.exists(status) ? Files.readAllLines(status) : List.<String>of())
            .stream()
                .filter(line -> line.startsWith("VmRSS"))
                .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    return new Usage(
        heap / 1048576.0, residentKib / 1024, ManagementFactory.getThreadMXBean().getThreadCount());
  }

  private static boolean isLevel(
      String what, List<Usage> samples, ToDoubleFunction<Usage> measure, double slack) {
    double middle = median(samples.subList(SAMPLES / 3, 2 * SAMPLES / 3), measure);
    double last = median(samples.subList(2 * SAMPLES / 3, SAMPLES), measure);
    print("%s: median %.1f in the middle third, %.1f in the last", what, middle, last);
    return last <= middle + slack;
  }

  private static double median(List<Usage> samples, ToDoubleFunction<Usage> measure) {
    return samples.stream().mapToDouble(measure).sorted().toArray()[samples.size() / 2];
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on a source file's class path.
  private static void print(String format, Object... values) {
    IO.println(String.format(Locale.ROOT, format, values));
  }
}
