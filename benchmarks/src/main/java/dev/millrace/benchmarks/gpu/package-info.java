/**
 * Millrace's side of {@code benchmarks/gpu}: the models, their checks against the CPU, and their
 * timing. It uses only the public API. {@code race.py} starts one {@link Worker} for each workload
 * and device.
 */
@NullMarked
package dev.millrace.benchmarks.gpu;

import org.jspecify.annotations.NullMarked;
