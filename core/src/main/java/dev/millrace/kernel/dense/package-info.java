/** Matrix products and convolutions, and their gradients. */
@NullMarked
package dev.millrace.kernel.dense;

import org.jspecify.annotations.NullMarked;
