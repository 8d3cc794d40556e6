/** The OpenCL device: the driver's binding, its queue and its compiler. It needs OpenCL 1.2. */
@NullMarked
package dev.millrace.accelerator.opencl;

import org.jspecify.annotations.NullMarked;
