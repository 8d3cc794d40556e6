package dev.millrace;

import static dev.millrace.host.Arguments.invalid;
import static dev.millrace.host.Arguments.require;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/**
 * A named measurement, with one cell for each tuple of label values. {@link Metrics} makes them,
 * and any thread may use them.
 *
 * @param <C> the kind of cell
 */
public final class Metric<C> {
  private final String name;
  private final String description;
  private final List<String> labels;
  private final Supplier<C> newCell;
  private final Map<List<String>, C> cells = new ConcurrentHashMap<>();

  Metric(String name, String description, List<String> labels, Supplier<C> newCell) {
    this.name = name;
    this.description = description;
    this.labels = labels;
    this.newCell = newCell;
  }

  /** Returns the name, which is unique among its {@link Metrics}. */
  public String name() {
    return name;
  }

  /** Returns what it measures. */
  public String description() {
    return description;
  }

  /** Returns the names of the labels. */
  public List<String> labels() {
    return labels;
  }

  /** Returns the one cell for these values, of which there is one for each label. */
  public C cell(String... values) {
    require(
        values.length == labels.size(),
        "Metric '%s' has the labels %s, but got %d values.",
        name,
        labels,
        values.length);
    return cells.computeIfAbsent(List.of(values), _ -> newCell.get());
  }

  /** Returns the cells that have been asked for, by their label values. */
  public Map<List<String>, C> cells() {
    return Map.copyOf(cells);
  }

  /** A number that only grows. */
  public static final class Counter {
    private final LongAdder total = new LongAdder();

    Counter() {}

    /** Adds 1. */
    public void increment() {
      total.increment();
    }

    /** Adds an amount, or throws INVALID_ARGUMENT if that is negative. */
    public void add(long amount) {
      if (amount < 0) {
        throw invalid("A counter only grows, so %d cannot be added to it.", amount);
      }
      total.add(amount);
    }

    /** Returns the total. */
    public long value() {
      return total.sum();
    }
  }

  /**
   * The last value that was set.
   *
   * @param <T> {@code Long}, {@code String} or {@code Boolean}
   */
  public static final class Gauge<T> {
    private volatile T value;

    Gauge(T initial) {
      this.value = initial;
    }

    /** Replaces the value. */
    public void set(T latest) {
      value = latest;
    }

    /** Returns the value, which at first is 0, empty or false. */
    public T value() {
      return value;
    }
  }

  /** Counts samples in buckets. A sample that equals a bucket's limit falls in the next. */
  public static final class Histogram {
    private final List<Double> limits;
    private final long[] counts;
    private double sum;
    private double sumOfSquares;

    Histogram(List<Double> limits) {
      this.limits = limits;
      this.counts = new long[limits.size()];
    }

    /** Adds a sample. */
    public synchronized void add(double sample) {
      // Adding 0.0 turns -0.0, which sorts before a limit of 0, into 0.0.
      int found = Collections.binarySearch(limits, sample + 0.0);
      counts[Math.min(found >= 0 ? found + 1 : -found - 1, counts.length - 1)]++;
      sum += sample;
      sumOfSquares += sample * sample;
    }

    /** Returns the samples so far. */
    public synchronized Distribution value() {
      return new Distribution(limits, Arrays.stream(counts).boxed().toList(), sum, sumOfSquares);
    }
  }

  /**
   * A snapshot of a histogram.
   *
   * @param limits the upper limit of each bucket; the last is the largest double
   * @param counts the number of samples in each bucket
   * @param sum the sum of the samples
   * @param sumOfSquares the sum of their squares
   */
  public record Distribution(
      List<Double> limits, List<Long> counts, double sum, double sumOfSquares) {}
}
