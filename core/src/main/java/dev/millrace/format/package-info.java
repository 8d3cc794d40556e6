/** Bytes to values and back: tensor protos, checkpoints, NumPy files and graph files. */
@NullMarked
package dev.millrace.format;

import org.jspecify.annotations.NullMarked;
