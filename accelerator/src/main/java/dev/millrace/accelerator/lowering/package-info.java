/**
 * Turns ops into launches of kernels, for the OpenCL and the CUDA device alike. The kernels are the
 * {@code .c} resources of this package, in the dialect that {@code common.h} describes, and
 * formulas rendered in it. A device supplies a {@link
 * dev.millrace.accelerator.lowering.KernelStream}.
 */
@NullMarked
package dev.millrace.accelerator.lowering;

import org.jspecify.annotations.NullMarked;
