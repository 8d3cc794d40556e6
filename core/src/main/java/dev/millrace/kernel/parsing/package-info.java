/** Ops that parse records: examples, CSV, raw bytes and tensor messages. */
@NullMarked
package dev.millrace.kernel.parsing;

import org.jspecify.annotations.NullMarked;
