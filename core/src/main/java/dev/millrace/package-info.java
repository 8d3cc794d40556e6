/**
 * What users type: tensors, ops, variables, contexts and traced functions. Start at {@link
 * dev.millrace.Tf}.
 */
@NullMarked
package dev.millrace;

import org.jspecify.annotations.NullMarked;
