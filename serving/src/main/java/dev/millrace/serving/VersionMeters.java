package dev.millrace.serving;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.types.MillraceException;
import dev.millrace.types.StatusCode;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The metrics of one version. They do not refer to its model, and so may outlive it. */
final class VersionMeters {
  private static final String OK = "OK";

  private final MeterRegistry registry;
  private final String model;
  private final long version;
  private final Tags tags;
  private final Set<Meter> registered = new HashSet<>();
  private final Map<String, Timer> callsByStatus = new ConcurrentHashMap<>();
  private final AtomicInteger queued = new AtomicInteger();
  private final Timer waits;
  private final DistributionSummary batchRows;
  private boolean isRemoved;

  VersionMeters(MeterRegistry registry, String model, long version) {
    this.registry = registry;
    this.model = model;
    this.version = version;
    tags = Tags.of("model", model, "version", Long.toString(version));
    waits =
        Timer.builder("millrace.serving.wait")
            .description("The time that a call waited before it ran")
            .tags(tags)
            .register(registry);
    batchRows =
        DistributionSummary.builder("millrace.serving.batch.rows")
            .description("The rows in one run of the model")
            .tags(tags)
            .register(registry);
    registered.add(waits);
    registered.add(batchRows);
    registered.add(
        Gauge.builder("millrace.serving.queue", queued, AtomicInteger::get)
            .description("The calls that are waiting")
            .tags(tags)
            .register(registry));
  }

  static String status(@Nullable Throwable failure) {
    return switch (failure) {
      case null -> OK;
      case MillraceException e -> e.code().name();
      case CancellationException _ -> StatusCode.CANCELLED.name();
      default -> StatusCode.INTERNAL.name();
    };
  }

  void loaded(@Nullable MillraceException failure) {
    kept(Counter.builder("millrace.serving.loads")
            .description("The attempts to load a version")
            .tags(tags.and("status", status(failure)))
            .register(registry))
        .increment();
  }

  void called(String status, long nanos) {
    callsByStatus.computeIfAbsent(status, this::callTimer).record(nanos, NANOSECONDS);
  }

  private Timer callTimer(String status) {
    return kept(
        Timer.builder("millrace.serving.calls")
            .description("The time of a call, its wait included")
            .tags(tags.and("status", status))
            .register(registry));
  }

  void waited(long nanos) {
    waits.record(nanos, NANOSECONDS);
  }

  void ran(int rows) {
    batchRows.record(rows);
  }

  void queued(int change) {
    queued.addAndGet(change);
  }

  /** A call that ends after {@link #remove} must not leave a new meter behind. */
  private synchronized <M extends Meter> M kept(M meter) {
    registered.add(meter);
    if (isRemoved) {
      remove();
    }
    return meter;
  }

  synchronized void remove() {
    isRemoved = true;
    registered.forEach(registry::remove);
    registered.clear();
  }

  String model() {
    return model;
  }

  long version() {
    return version;
  }

  @Override
  public String toString() {
    return "version " + version + " of model '" + model + "'";
  }
}
