package dev.millrace.cli.serve.rest;

import dev.millrace.cli.serve.metrics.RequestMetrics;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What only the REST port is told.
 *
 * @param threads how many requests may be decoded at once
 * @param timeout the deadline of a call, or null for none
 * @param maxDepth the most lists that a tensor's elements may lie in
 * @param allowsOrigins whether the scripts of any web page may call the API
 * @param metricsPath where Prometheus finds the metrics, or null for nowhere
 * @param metrics returns them as text, except for those of the requests
 * @param requests where requests are counted
 */
public record RestSettings(
    int threads,
    @Nullable Duration timeout,
    int maxDepth,
    int maxConnections,
    boolean allowsOrigins,
    @Nullable String metricsPath,
    Supplier<String> metrics,
    RequestMetrics requests) {}
