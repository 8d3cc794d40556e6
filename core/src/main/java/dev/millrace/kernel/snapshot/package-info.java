/** The ops that save datasets, load them, keep snapshots of them, and compress their elements. */
@NullMarked
package dev.millrace.kernel.snapshot;

import org.jspecify.annotations.NullMarked;
