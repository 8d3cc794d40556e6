/** Tensor lists, tensor arrays, stacks and optionals. */
@NullMarked
package dev.millrace.kernel.list;

import org.jspecify.annotations.NullMarked;
