package dev.millrace.nn.training;

import dev.millrace.Tensor;
import dev.millrace.Tf;
import dev.millrace.nn.scores.Totals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Adds up the scores of one epoch or evaluation. Each batch counts by its size, but for scores that
 * follow from totals of their own.
 */
public final class Tally {
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Running(String name, Totals totals, double[] sums) {}

  private final List<String> names;
  private final double[] latest;
  private final double[] sums;
  private final List<Running> running = new ArrayList<>();
  private long examples;

  Tally(List<String> names) {
    this.names = names;
    this.latest = new double[names.size()];
    this.sums = new double[names.size()];
  }

  void keepTotals(String name, Totals totals) {
    running.add(new Running(name, totals, new double[totals.size()]));
  }

  /** Takes a batch's scores, followed by its totals. */
  public void add(List<Tensor> scores, int size) {
    for (int i = 0; i < sums.length; i++) {
      latest[i] = scores.get(i).toDouble();
      sums[i] += latest[i] * size;
    }
    for (int i = 0; i < running.size(); i++) {
      double[] more = scores.get(sums.length + i).toDoubleArray();
      double[] kept = running.get(i).sums;
      Arrays.setAll(kept, j -> kept[j] + more[j]);
    }
    examples += size;
  }

  private int savedLength() {
    int length = 1 + 2 * sums.length;
    for (Running score : running) {
      length += score.sums.length;
    }
    return length;
  }

  /** Returns the number of examples, and the bits of the latest scores, the sums and the totals. */
  long[] save() {
    long[] saved = new long[savedLength()];
    int at = 0;
    saved[at++] = examples;
    for (int i = 0; i < sums.length; i++) {
      saved[at++] = Double.doubleToLongBits(latest[i]);
      saved[at++] = Double.doubleToLongBits(sums[i]);
    }
    for (Running score : running) {
      for (double sum : score.sums) {
        saved[at++] = Double.doubleToLongBits(sum);
      }
    }
    return saved;
  }

  /** Takes what {@link #save} gave. If it had other scores, all but the loss become NaN. */
  void restore(long[] saved) {
    boolean fits = saved.length == savedLength();
    int at = 0;
    examples = saved[at++];
    for (int i = 0; i < sums.length; i++) {
      latest[i] = i == 0 || fits ? Double.longBitsToDouble(saved[at++]) : Double.NaN;
      sums[i] = i == 0 || fits ? Double.longBitsToDouble(saved[at++]) : Double.NaN;
    }
    for (Running score : running) {
      for (int i = 0; i < score.sums.length; i++) {
        score.sums[i] = fits ? Double.longBitsToDouble(saved[at++]) : Double.NaN;
      }
    }
  }

  void clear() {
    examples = 0;
    Arrays.fill(sums, 0);
    running.forEach(score -> Arrays.fill(score.sums, 0));
  }

  public long examples() {
    return examples;
  }

  public Map<String, Double> latest() {
    return Collections.unmodifiableMap(named(latest, 1));
  }

  public Map<String, Double> means() {
    Map<String, Double> means = named(sums, examples);
    for (Running score : running) {
      means.put(score.name, score.totals.score().apply(Tf.tensor(score.sums)).toDouble());
    }
    return Collections.unmodifiableMap(means);
  }

  private Map<String, Double> named(double[] values, long divisor) {
    Map<String, Double> named = new LinkedHashMap<>();
    for (int i = 0; i < values.length; i++) {
      named.put(names.get(i), values[i] / divisor);
    }
    return named;
  }
}
