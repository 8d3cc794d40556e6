/** Opens the libraries of drivers, and calls their functions. */
@NullMarked
package dev.millrace.accelerator.ffi;

import org.jspecify.annotations.NullMarked;
