/** Batch scoring: reads rows from a file, matches their columns to inputs, and writes outputs. */
@NullMarked
package dev.millrace.cli.scoring;

import org.jspecify.annotations.NullMarked;
