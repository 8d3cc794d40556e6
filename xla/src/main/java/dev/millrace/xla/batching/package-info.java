/** Proves that a module treats the rows of a symbolic batch independently, so calls may merge. */
@NullMarked
package dev.millrace.xla.batching;

import org.jspecify.annotations.NullMarked;
