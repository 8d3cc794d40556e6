/** Runs plans: devices and their resources, the executor, and the buffers of a run. */
@NullMarked
package dev.millrace.runtime;

import org.jspecify.annotations.NullMarked;
