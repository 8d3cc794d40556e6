package dev.millrace.cli.serve.metrics;

import dev.millrace.serving.ModelRepository;
import dev.millrace.serving.ServedModel;
import dev.millrace.types.StatusCode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * TensorFlow Serving's own series of request counts and latencies, with its names, labels and
 * buckets, for the dashboards that people have. They are written here, because Prometheus's library
 * would rename them.
 */
public final class RequestMetrics {
  private static final String COUNT = ":tensorflow:serving:request_count";
  private static final String LATENCY = ":tensorflow:serving:request_latency";

  /** Stands for every name that is not served, so that clients cannot add series. */
  private static final String OTHER_MODEL = "";

  private static final double[] MICROS =
      DoubleStream.iterate(10, bound -> bound * 1.8).limit(33).toArray();
  private static final List<String> BOUNDS =
      Arrays.stream(MICROS).mapToObj(RequestMetrics::sixDigits).toList();

  private record Api(String name, String entrypoint) {}

  private record Histogram(AtomicLongArray buckets, LongAdder nanos) {
    Histogram() {
      this(new AtomicLongArray(MICROS.length + 1), new LongAdder());
    }
  }

  private record Series(Map<String, LongAdder> counts, Map<Api, Histogram> latencies) {
    Series() {
      this(new ConcurrentHashMap<>(), new ConcurrentHashMap<>());
    }
  }

  private final ModelRepository repository;
  private final Map<String, Series> byModel = new ConcurrentHashMap<>();

  public RequestMetrics(ModelRepository repository) {
    this.repository = repository;
  }

  /**
   * Counts a request that has ended. As in TensorFlow Serving, only a success has a latency.
   *
   * @param model the name that the client gave
   * @param api one of a fixed set of names, such as "Predict"
   * @param entrypoint "REST" or "GRPC"
   * @param failure null for a success
   */
  public void record(
      String model, String api, String entrypoint, @Nullable StatusCode failure, long nanos) {
    Series series = byModel.get(model);
    if (series == null) {
      String label = dropRemovedModels().contains(model) ? model : OTHER_MODEL;
      series = byModel.computeIfAbsent(label, _ -> new Series());
    }
    String status = failure == null ? "OK" : failure.name();
    series.counts.computeIfAbsent(status, _ -> new LongAdder()).increment();
    if (failure == null) {
      Histogram histogram =
          series.latencies.computeIfAbsent(new Api(api, entrypoint), _ -> new Histogram());
      int at = Arrays.binarySearch(MICROS, nanos / 1e3);
      histogram.buckets.incrementAndGet(at < 0 ? -at - 1 : at);
      histogram.nanos.add(nanos);
    }
  }

  /** Returns the labels that remain. */
  private Set<String> dropRemovedModels() {
    Set<String> names = new HashSet<>(Set.of(OTHER_MODEL));
    for (ServedModel model : repository.models()) {
      names.add(model.name());
    }
    byModel.keySet().retainAll(names);
    return names;
  }

  /** Returns the series in Prometheus's text format. */
  public String page() {
    var _ = dropRemovedModels();
    var counts = new StringBuilder("# TYPE " + COUNT + " counter\n");
    var latencies = new StringBuilder("# TYPE " + LATENCY + " histogram\n");
    byModel.forEach((model, series) -> {
      String name = "model_name=\"" + escaped(model) + "\"";
      series.counts.forEach(
          (status, count) -> line(counts, COUNT, name + ",status=\"" + status + "\"", count));
      series.latencies.forEach((api, histogram) -> {
        String labels = "%s,API=\"%s\",entrypoint=\"%s\"".formatted(name, api.name, api.entrypoint);
        write(latencies, labels, histogram);
      });
    });
    return counts.append(latencies).toString();
  }

  private static void write(StringBuilder page, String labels, Histogram histogram) {
    long total = 0;
    for (int i = 0; i <= MICROS.length; i++) {
      total += histogram.buckets.get(i);
      String bound = i < MICROS.length ? BOUNDS.get(i) : "+Inf";
      line(page, LATENCY + "_bucket", labels + ",le=\"" + bound + "\"", total);
    }
    line(page, LATENCY + "_sum", labels, histogram.nanos.sum() / 1000);
    line(page, LATENCY + "_count", labels, total);
  }

  private static void line(StringBuilder page, String name, String labels, Number value) {
    page.append(name).append('{').append(labels).append("} ").append(value).append('\n');
  }

  private static String escaped(String label) {
    return label.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
  }

  /** Spells a bound as C's %g does, since queries select a bucket by that text. */
  private static String sixDigits(double bound) {
    return bound < 1e6
        ? new BigDecimal(bound, new MathContext(6)).stripTrailingZeros().toPlainString()
        : String.format(Locale.ROOT, "%.5e", bound).replaceFirst("\\.?0*e", "e");
  }
}
