/** Matches columns to a model's inputs, and turns their cells into tensors. */
@NullMarked
package dev.millrace.cli.scoring.feed;

import org.jspecify.annotations.NullMarked;
