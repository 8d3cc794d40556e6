/** Element-wise ops with broadcasting, activations and casts. */
@NullMarked
package dev.millrace.kernel.math;

import org.jspecify.annotations.NullMarked;
