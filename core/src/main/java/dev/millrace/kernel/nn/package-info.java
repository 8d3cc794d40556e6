/** Pooling, normalization, softmax and losses. */
@NullMarked
package dev.millrace.kernel.nn;

import org.jspecify.annotations.NullMarked;
