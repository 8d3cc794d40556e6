/** Fourier transforms and audio features. */
@NullMarked
package dev.millrace.kernel.signal;

import org.jspecify.annotations.NullMarked;
