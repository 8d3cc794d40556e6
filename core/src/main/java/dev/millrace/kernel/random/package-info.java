/** Random numbers, the same as TensorFlow draws from the same seeds. */
@NullMarked
package dev.millrace.kernel.random;

import org.jspecify.annotations.NullMarked;
