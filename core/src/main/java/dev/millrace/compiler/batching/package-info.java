/**
 * Proves that a computation treats the rows of its arguments independently, so that calls may be
 * merged along their first dimension. Each op has a small rule, and one without a rule is refused.
 */
@NullMarked
package dev.millrace.compiler.batching;

import org.jspecify.annotations.NullMarked;
