/** Benchmarks, most of them beside TensorFlow Java. {@code benchmarks/run} runs them. */
@NullMarked
package dev.millrace.benchmarks;

import org.jspecify.annotations.NullMarked;
