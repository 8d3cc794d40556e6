/**
 * The inner loops that resample and encode images. Each has a plain form that gives the same bits.
 */
@NullMarked
package dev.millrace.cpu.image;

import org.jspecify.annotations.NullMarked;
