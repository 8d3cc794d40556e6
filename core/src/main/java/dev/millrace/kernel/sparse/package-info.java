/** Ops on sparse and ragged tensors, and on sets. */
@NullMarked
package dev.millrace.kernel.sparse;

import org.jspecify.annotations.NullMarked;
