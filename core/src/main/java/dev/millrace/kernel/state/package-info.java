/** Resource and reference variables. */
@NullMarked
package dev.millrace.kernel.state;

import org.jspecify.annotations.NullMarked;
