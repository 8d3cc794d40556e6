/** Ops that move tensors between devices: sends, receives and collectives. */
@NullMarked
package dev.millrace.kernel.transfer;

import org.jspecify.annotations.NullMarked;
