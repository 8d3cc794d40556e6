/**
 * The OpenCL device: the driver's binding, and float32 kernels whose sources are the {@code .cl}
 * resources of this package. It needs OpenCL 1.2.
 */
@NullMarked
package dev.millrace.accelerator.opencl;

import org.jspecify.annotations.NullMarked;
