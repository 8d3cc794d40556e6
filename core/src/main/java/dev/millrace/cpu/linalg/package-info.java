/** The loops over rows of doubles that decompositions need besides the matrix product. */
@NullMarked
package dev.millrace.cpu.linalg;

import org.jspecify.annotations.NullMarked;
