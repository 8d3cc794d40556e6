/** Ops that read and write files and checkpoints, or print. */
@NullMarked
package dev.millrace.kernel.io;

import org.jspecify.annotations.NullMarked;
