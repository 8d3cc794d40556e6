/** Lookup tables. */
@NullMarked
package dev.millrace.kernel.lookup;

import org.jspecify.annotations.NullMarked;
