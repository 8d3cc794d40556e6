/**
 * The CUDA device, {@code GPU:0}, and the search for NVIDIA's libraries. It runs the shared kernels
 * through NVRTC, products through cuBLAS and convolutions through cuDNN.
 */
@NullMarked
package dev.millrace.accelerator.cuda;

import org.jspecify.annotations.NullMarked;
