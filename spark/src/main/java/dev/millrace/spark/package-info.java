/** Scores DataFrames with SavedModels, and writes them as snapshots for TensorFlow. */
@NullMarked
package dev.millrace.spark;

import org.jspecify.annotations.NullMarked;
