/**
 * Values in the Java heap, as kernels see them: tensors, and the resources that handles refer to.
 */
@NullMarked
package dev.millrace.host;

import org.jspecify.annotations.NullMarked;
