package dev.millrace.benchmarks;

import dev.millrace.Context;
import dev.millrace.Op;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Pattern;

/**
 * Runs each of the {@link KernelSamples} eagerly on one thread: on a tiny input, on a larger one,
 * and on ten times that. It fails if a kernel's time grows much faster than its input, or if a tiny
 * call is slow.
 */
public final class KernelGrowth {
  private static final int TINY = 16;
  private static final int SMALL = 16_000;
  private static final int LARGE = 10 * SMALL;

  /** Linear work may take thrice as long once it leaves a cache. Quadratic work gives 100. */
  private static final double MAX_GROWTH = 40;

  /** TensorFlow takes about this long for any eager op. */
  private static final double MAX_TINY_MICROS = 20;

  private static final long WINDOW_NANOS = 20_000_000;
  private static final int ROUNDS = 4;

  /** The JIT compiler may not have finished, so a kernel gets more rounds before it is flagged. */
  private static final int MAX_ROUNDS = 40;

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private KernelGrowth() {}

  /** Takes a regular expression to find in the samples' names, or nothing for all. */
  public static void main(String[] args) {
    Pattern only = Pattern.compile(args.length > 0 ? args[0] : "");
    List<String> flagged = new ArrayList<>();
    System.out.printf("%-36s%10s%10s%10s%8s%n", "microseconds", TINY, SMALL, LARGE, "growth");
    try (Context context = Context.builder().threads(1).build()) {
      KernelSamples.all()
          .forEach((name, sample) -> {
            if (only.matcher(name).find() && !context.run(() -> passes(name, sample))) {
              flagged.add(name);
            }
          });
    }
    System.out.println(flagged.isEmpty() ? "Nothing is flagged." : "Flagged: " + flagged);
    System.exit(flagged.isEmpty() ? 0 : 1);
  }

  private static boolean passes(String name, IntFunction<Op> sample) {
    Op[] ops = {sample.apply(TINY), sample.apply(SMALL), sample.apply(LARGE)};
    double[] best = new double[ops.length];
    Arrays.fill(best, Double.POSITIVE_INFINITY);
    String flag = "";
    for (int round = 0; round < (flag.isEmpty() ? ROUNDS : MAX_ROUNDS); round++) {
      for (int i = 0; i < ops.length; i++) {
        best[i] = Math.min(best[i], micros(ops[i]));
      }
      flag =
          best[2] / best[1] > MAX_GROWTH
              ? "  GROWS"
              : best[0] > MAX_TINY_MICROS ? "  SLOW WHEN TINY" : "";
    }
    System.out.printf(
        "%-36s%10.2f%10.1f%10.1f%8.1f%s%n",
        name, best[0], best[1], best[2], best[2] / best[1], flag);
    return flag.isEmpty();
  }

  /** Returns the mean processor time of some calls, which a busy machine hardly changes. */
  private static double micros(Op op) {
    long start = THREADS.getCurrentThreadCpuTime();
    long calls = 0;
    long spent = 0;
    // Reading the clock takes longer than a tiny call, so the batches grow.
    for (long batch = 1; spent < WINDOW_NANOS; batch += batch / 2 + 1) {
      for (long i = 0; i < batch; i++) {
        op.execute();
      }
      calls += batch;
      spent = THREADS.getCurrentThreadCpuTime() - start;
    }
    return spent / 1e3 / calls;
  }
}
