package dev.millrace.benchmarks.gpu;

import dev.millrace.nn.Batch;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The outcome of making the same calls on a device and on the CPU. */
record Check(boolean passed, String summary) {
  /** How far a result may be off, as a share of the largest number in the CPU's. */
  private static final double RESULT_TOLERANCE = 1e-3;

  /**
   * How far a variable may be off, as a share of how far the calls moved it. A wrong gradient gives
   * about 1. Rounding gives more than it does in a result, since it flips ReLUs that are near 0.
   */
  private static final double STATE_TOLERANCE = 0.1;

  static Check of(Workload tested, Workload cpu, List<Batch> batches) {
    Map<String, float[]> start = cpu.state();
    var summary = new StringBuilder("results off by");
    boolean passed = true;
    for (Batch batch : batches) {
      double error = relativeError(tested.call(batch), cpu.call(batch));
      passed &= error <= RESULT_TOLERANCE;
      summary.append(String.format(Locale.ROOT, " %.0e", error));
    }
    if (!start.isEmpty()) {
      Map.Entry<String, Double> worst = worstVariable(start, tested.state(), cpu.state());
      passed &= worst.getValue() <= STATE_TOLERANCE;
      summary.append(
          String.format(
              Locale.ROOT, "; updates by at most %.0e, in %s", worst.getValue(), worst.getKey()));
    }
    return new Check(passed, summary.toString());
  }

  private static double relativeError(float[] actual, float[] expected) {
    if (actual.length != expected.length) {
      return Double.POSITIVE_INFINITY;
    }
    double error = 0;
    double largest = 0;
    for (int i = 0; i < expected.length; i++) {
      error = Math.max(error, Math.abs(actual[i] - expected[i]));
      largest = Math.max(largest, Math.abs(expected[i]));
    }
    return error / largest;
  }

  /**
   * A variable that hardly moves is measured against a tenth of the median move instead. The bias
   * of attention's keys is one: its gradient is zero but for rounding.
   */
  private static Map.Entry<String, Double> worstVariable(
      Map<String, float[]> start, Map<String, float[]> actual, Map<String, float[]> expected) {
    double[] moves =
        start.keySet().stream()
            .mapToDouble(name -> distance(name, start, expected))
            .sorted()
            .toArray();
    double least = moves[moves.length / 2] / 10;
    return start.keySet().stream()
        .map(name ->
            Map.entry(
                name,
                distance(name, actual, expected)
                    / Math.max(least, distance(name, start, expected))))
        .max(Map.Entry.comparingByValue())
        .orElseThrow();
  }

  /** Returns the root of the mean squared difference between two values of a variable. */
  private static double distance(String name, Map<String, float[]> from, Map<String, float[]> to) {
    float[] a = Objects.requireNonNull(from.get(name));
    float[] b = Objects.requireNonNull(to.get(name));
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      double difference = a[i] - b[i];
      sum += difference * difference;
    }
    return Math.sqrt(sum / a.length);
  }
}
