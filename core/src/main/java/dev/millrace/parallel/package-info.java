/** The parallel device, which runs each op on several devices, and data-parallel training on it. */
@NullMarked
package dev.millrace.parallel;

import org.jspecify.annotations.NullMarked;
