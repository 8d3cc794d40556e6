package dev.millrace.nn;

import dev.millrace.Tensor;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Adds up the scores of one pass over the data, weighting each batch by its size. */
final class Tally {
  private final List<String> names;
  private final double[] latest;
  private final double[] sums;
  private long examples;

  Tally(List<String> names) {
    this.names = names;
    this.latest = new double[names.size()];
    this.sums = new double[names.size()];
  }

  void add(List<Tensor> scores, int size) {
    for (int i = 0; i < sums.length; i++) {
      latest[i] = scores.get(i).toDouble();
      sums[i] += latest[i] * size;
    }
    examples += size;
  }

  long examples() {
    return examples;
  }

  Map<String, Double> latest() {
    return named(latest, 1);
  }

  Map<String, Double> means() {
    return named(sums, examples);
  }

  private Map<String, Double> named(double[] values, long divisor) {
    Map<String, Double> named = new LinkedHashMap<>();
    for (int i = 0; i < values.length; i++) {
      named.put(names.get(i), values[i] / divisor);
    }
    return Collections.unmodifiableMap(named);
  }
}
