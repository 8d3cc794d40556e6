/** The server's metrics, in Prometheus's text format. */
@NullMarked
package dev.millrace.cli.serve.metrics;

import org.jspecify.annotations.NullMarked;
