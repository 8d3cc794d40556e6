package dev.millrace.cli.serve.metrics;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.stream.DoubleStream;

/** The registry that the model repository reports to, with the JVM's memory and collector in it. */
public final class ServerMetrics implements AutoCloseable {
  private static final double[] NANOS =
      DoubleStream.of(0.25, 1, 2.5, 10, 25, 100, 250, 1000, 2500, 10_000)
          .map(millis -> millis * 1e6)
          .toArray();
  private static final double[] ROWS = {1, 2, 4, 8, 16, 32, 64, 256, 1024};

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final JvmGcMetrics collector = new JvmGcMetrics();

  public ServerMetrics() {
    registry.config().meterFilter(new Buckets());
    new JvmMemoryMetrics().bindTo(registry);
    collector.bindTo(registry);
  }

  /** Gives the library's meters few buckets, since each model, version and status has them all. */
  private static final class Buckets implements MeterFilter {
    @Override
    public DistributionStatisticConfig configure(Meter.Id id, DistributionStatisticConfig config) {
      if (!id.getName().startsWith("millrace.serving.")) {
        return config;
      }
      return DistributionStatisticConfig.builder()
          .serviceLevelObjectives(id.getType() == Meter.Type.TIMER ? NANOS : ROWS)
          .build()
          .merge(config);
    }
  }

  public MeterRegistry registry() {
    return registry;
  }

  /** Returns all meters in Prometheus's text format. */
  public String page() {
    return registry.scrape();
  }

  @Override
  public void close() {
    collector.close();
    registry.close();
  }
}
