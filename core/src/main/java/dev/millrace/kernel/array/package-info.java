/** Ops that move, reshape and select elements, written once for all dtypes. */
@NullMarked
package dev.millrace.kernel.array;

import org.jspecify.annotations.NullMarked;
