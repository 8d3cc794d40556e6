/** Reductions, scans and segment ops. */
@NullMarked
package dev.millrace.kernel.reduction;

import org.jspecify.annotations.NullMarked;
