/** Optimizer updates. */
@NullMarked
package dev.millrace.kernel.training;

import org.jspecify.annotations.NullMarked;
