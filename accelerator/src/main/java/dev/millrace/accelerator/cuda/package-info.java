/**
 * Finds NVIDIA's toolkit and libraries on disk, for {@code millrace devices} to report. Nothing is
 * loaded: Millrace does not use CUDA itself, though a plugin may.
 */
@NullMarked
package dev.millrace.accelerator.cuda;

import org.jspecify.annotations.NullMarked;
