/** Queues, whose ops wait for one another. */
@NullMarked
package dev.millrace.kernel.queue;

import org.jspecify.annotations.NullMarked;
