/** Function calls, conditionals and loops. */
@NullMarked
package dev.millrace.kernel.control;

import org.jspecify.annotations.NullMarked;
