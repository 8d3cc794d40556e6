/** Decompositions and solvers. */
@NullMarked
package dev.millrace.kernel.linalg;

import org.jspecify.annotations.NullMarked;
