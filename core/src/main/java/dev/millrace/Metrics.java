package dev.millrace;

import static dev.millrace.host.Arguments.require;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.millrace.types.StatusCode;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.stream.DoubleStream;

/**
 * The metrics of a {@link Context}, by name. Taking a name twice gives ALREADY_EXISTS.
 *
 * {@snippet :
 * var requests = context.metrics().counter("/app/requests", "Requests served.", "model");
 * requests.cell("churn").increment();
 * }
 */
public final class Metrics {
  private final Map<String, Metric<?>> byName = new ConcurrentSkipListMap<>();

  Metrics() {}

  /** Adds a metric whose cells count. */
  public Metric<Metric.Counter> counter(String name, String description, String... labels) {
    return add(name, description, labels, Metric.Counter::new);
  }

  /** Adds a metric whose cells hold an integer. */
  public Metric<Metric.Gauge<Long>> longGauge(String name, String description, String... labels) {
    return add(name, description, labels, () -> new Metric.Gauge<>(0L));
  }

  /** Adds a metric whose cells hold a string. */
  public Metric<Metric.Gauge<String>> stringGauge(
      String name, String description, String... labels) {
    return add(name, description, labels, () -> new Metric.Gauge<>(""));
  }

  /** Adds a metric whose cells hold true or false. */
  public Metric<Metric.Gauge<Boolean>> booleanGauge(
      String name, String description, String... labels) {
    return add(name, description, labels, () -> new Metric.Gauge<>(false));
  }

  /**
   * Adds a metric whose cells count samples.
   *
   * @param limits the buckets' upper limits, ascending; a bucket for all the rest is added
   */
  public Metric<Metric.Histogram> histogram(
      String name, String description, double[] limits, String... labels) {
    List<Double> all =
        DoubleStream.concat(Arrays.stream(limits), DoubleStream.of(Double.MAX_VALUE))
            .boxed()
            .toList();
    for (int i = 1; i < all.size(); i++) {
      require(all.get(i - 1) < all.get(i), "The limits %s must ascend.", Arrays.toString(limits));
    }
    return add(name, description, labels, () -> new Metric.Histogram(all));
  }

  /** Returns {@code count} limits: {@code scale}, and then each {@code growth} times the last. */
  public static double[] exponentialBuckets(double scale, double growth, int count) {
    require(
        scale > 0 && growth > 1 && count > 0,
        "Buckets need a scale above 0, a growth above 1 and a count above 0, not %s, %s and %d.",
        scale,
        growth,
        count);
    return DoubleStream.iterate(scale, limit -> limit * growth).limit(count).toArray();
  }

  /** Returns the metrics, sorted by name. */
  public List<Metric<?>> all() {
    return List.copyOf(byName.values());
  }

  /** Frees a name, and tells whether a metric had it. */
  @CanIgnoreReturnValue
  public boolean remove(String name) {
    return byName.remove(name) != null;
  }

  private <C> Metric<C> add(String name, String description, String[] labels, Supplier<C> newCell) {
    var metric = new Metric<>(name, description, List.of(labels), newCell);
    if (byName.putIfAbsent(name, metric) != null) {
      throw StatusCode.ALREADY_EXISTS.error("There is already a metric named '%s'.", name);
    }
    return metric;
  }
}
