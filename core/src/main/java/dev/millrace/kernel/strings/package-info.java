/** Ops on strings: splitting, joining, matching, hashing and Unicode. */
@NullMarked
package dev.millrace.kernel.strings;

import org.jspecify.annotations.NullMarked;
