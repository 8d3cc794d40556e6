package dev.millrace.benchmarks.gpu;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Times a call once it runs at full speed. */
final class Stopwatch {
  /** A plan is compiled at its first call, and may be captured as a device graph at its third. */
  private static final int FIRST_CALLS = 4;

  private static final int LEAST_TIMED_CALLS = 3;
  private static final int MOST_WARM_UP_ROUNDS = 6;

  /** The share of a round that the JIT compiler may be busy for, once it has settled. */
  private static final double SETTLED = 0.1;

  private Stopwatch() {}

  /** Returns the median time of the calls that fit into so many seconds, after a warm-up. */
  static double medianMillis(Runnable call, double seconds) {
    repeat(call, FIRST_CALLS, 0);
    CompilationMXBean jit = ManagementFactory.getCompilationMXBean();
    double roundMillis = 1e3 * seconds / 2;
    for (int round = 0; round < MOST_WARM_UP_ROUNDS; round++) {
      long before = jit.getTotalCompilationTime();
      repeat(call, 1, roundMillis);
      if (jit.getTotalCompilationTime() - before <= SETTLED * roundMillis) {
        break;
      }
    }
    List<Double> times = repeat(call, LEAST_TIMED_CALLS, 1e3 * seconds).stream().sorted().toList();
    return (times.get((times.size() - 1) / 2) + times.get(times.size() / 2)) / 2;
  }

  private static List<Double> repeat(Runnable call, int leastCalls, double leastMillis) {
    List<Double> times = new ArrayList<>();
    double total = 0;
    while (times.size() < leastCalls || total < leastMillis) {
      long start = System.nanoTime();
      call.run();
      times.add((System.nanoTime() - start) / 1e6);
      total += times.getLast();
    }
    return times;
  }
}
