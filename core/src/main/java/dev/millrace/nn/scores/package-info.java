/** The arithmetic of weighted losses, and of scores that are computed over a whole pass. */
@NullMarked
package dev.millrace.nn.scores;

import org.jspecify.annotations.NullMarked;
