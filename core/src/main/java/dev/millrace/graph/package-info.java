/** Op signatures, nodes and functions, and how they are built, imported and exported. */
@NullMarked
package dev.millrace.graph;

import org.jspecify.annotations.NullMarked;
