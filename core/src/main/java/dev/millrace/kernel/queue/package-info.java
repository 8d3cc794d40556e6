/** Queues of tensors, on which ops wait for each other. */
@NullMarked
package dev.millrace.kernel.queue;

import org.jspecify.annotations.NullMarked;
