/** Plans and loops of the discrete Fourier transform, on several sequences at a time. */
@NullMarked
package dev.millrace.cpu.fourier;

import org.jspecify.annotations.NullMarked;
