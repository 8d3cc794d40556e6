/**
 * Loads native libraries written for TensorFlow's plugin interfaces: devices, ops, kernels and
 * filesystems. {@link dev.millrace.accelerator.plugin.Plugin} is the way in.
 */
@NullMarked
package dev.millrace.accelerator.plugin;

import org.jspecify.annotations.NullMarked;
